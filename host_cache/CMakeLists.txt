add_library(host_cache STATIC resident/blind_spot.cpp buffer_pool.cpp staging/channel.cpp staging/copy_pool.cpp staging/image.cpp resident/memory_map.cpp resident/replica.cpp
                              resident/residents.cpp resident/reuse.cpp staging/staging_copy.cpp resident/write_tracker.cpp)
target_link_libraries(host_cache PUBLIC core Threads::Threads)
