# Fails if two libraries under ROOT each have a private type of one name. All are in gradus::detail,
# so the linker would silently use the members of one for the other.
cmake_minimum_required(VERSION 3.22)

file(GLOB_RECURSE headers RELATIVE ${ROOT} ${ROOT}/autograd/*.hpp ${ROOT}/nn/src/*.hpp
     ${ROOT}/distributed/src/*.hpp)
set(definition "^(struct|class|enum class|enum) ([A-Za-z0-9]+)( final)?( : .*)? {")
foreach(header IN LISTS headers)
  string(REGEX MATCH "^[a-z]+" library ${header})
  file(STRINGS ${ROOT}/${header} lines REGEX "${definition}")
  foreach(line IN LISTS lines)
    if(line MATCHES "${definition}")
      set(name ${CMAKE_MATCH_2})
      if(DEFINED home_of_${name} AND NOT home_of_${name} MATCHES "^${library}/")
        message(SEND_ERROR "${name} is defined in both ${home_of_${name}} and ${header}")
      endif()
      set(home_of_${name} ${header})
    endif()
  endforeach()
endforeach()
