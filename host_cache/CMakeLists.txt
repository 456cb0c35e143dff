add_library(host_cache STATIC blind_spot.cpp buffer_pool.cpp channel.cpp copy_pool.cpp image.cpp memory_map.cpp replica.cpp
                              residents.cpp reuse.cpp staging_copy.cpp write_tracker.cpp)
target_link_libraries(host_cache PUBLIC core Threads::Threads)
