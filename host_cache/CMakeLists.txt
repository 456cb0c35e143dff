add_library(
  host_cache STATIC
  buffer_pool.cpp host_limits.cpp thread_starter.cpp
  resident/blind_spot.cpp resident/claims.cpp resident/memory_map.cpp resident/pattern.cpp resident/proof.cpp resident/replica.cpp
  resident/residents.cpp resident/reuse.cpp resident/write_tracker.cpp
  staging/backup.cpp staging/channel.cpp staging/copy_pool.cpp staging/fresh_buffer.cpp staging/image.cpp
  staging/staging_copy.cpp)
target_link_libraries(host_cache PUBLIC core Threads::Threads)
