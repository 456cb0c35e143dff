add_library(host_cache STATIC buffer_pool.cpp channel.cpp copy_pool.cpp image.cpp staging_copy.cpp)
target_link_libraries(host_cache PUBLIC core Threads::Threads)
