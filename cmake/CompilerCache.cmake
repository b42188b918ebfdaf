# ccache takes -march=native for the same option on every CPU. A cache that machines share, as a
# cluster's home folder is, would then give one CPU the objects and precompiled headers of another.
# So each expansion of the option gets a part of the cache to itself.

string(REGEX MATCHALL "-m[a-z]+=native" native_options "${CMAKE_CXX_FLAGS}")
if(native_options AND CMAKE_CXX_COMPILER_LAUNCHER MATCHES ccache)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${native_options} "-###" -E -x c++ /dev/null
    WORKING_DIRECTORY / ERROR_VARIABLE expansion COMMAND_ERROR_IS_FATAL ANY)
  string(MD5 cpu "${expansion}")
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_NAMESPACE=${cpu})
endif()
