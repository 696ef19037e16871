# Fails if a file under ROOT includes a header that the architecture puts out of its reach.
cmake_minimum_required(VERSION 3.22)

set(layers base formulas kernels graph ops engine trace transforms compile inspect)

# Highway reads a kernel's source again through a macro, which counts as an include.
set(include_line "^ *# *(include|define HWY_TARGET_INCLUDE) *")

# Checks each header that the files under `folder` include, with its quotes or angle brackets.
function(check_includes folder allowed rule)
  file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/${folder}/*)
  foreach(file IN LISTS files)
    file(STRINGS ${ROOT}/${file} lines REGEX "${include_line}")
    foreach(line IN LISTS lines)
      string(REGEX MATCH "[\"<][^\">]*[\">]" header "${line}")
      if(header AND (NOT header MATCHES "^(${allowed})" OR header MATCHES "\\.\\./"))
        message(SEND_ERROR "${file} includes ${header}, but ${rule}")
      endif()
    endforeach()
  endforeach()
endfunction()

# The pattern of the headers under `folder`, each after the character `opening`.
function(headers_in folder opening result)
  file(GLOB_RECURSE headers RELATIVE ${ROOT}/${folder} ${ROOT}/${folder}/*)
  if(NOT headers)
    message(FATAL_ERROR "${folder} has no files")
  endif()
  list(JOIN headers "|" names)
  set(${result} "${opening}(${names})" PARENT_SCOPE)
endfunction()

set(standard "<[a-z_]+>|<fmt/")
set(system "<[a-z_0-9]+(\\.h|\\.hpp)?>|<(Eigen|fmt|hwy|nlohmann|sanitizer|sys)/|\"(hwy|device)/")
headers_in(autograd/include < engine_interface)
headers_in(nn/include < nn_interface)
headers_in(nn/src "\"" nn_private)

file(GLOB folders RELATIVE ${ROOT}/autograd/src ${ROOT}/autograd/src/*)
list(REMOVE_ITEM folders ${layers})
if(folders)
  message(SEND_ERROR "autograd/src has ${folders}, which is in no layer")
endif()

set(reachable "${system}|${engine_interface}")
foreach(layer IN LISTS layers)
  string(APPEND reachable "|\"${layer}/")
  check_includes(autograd/src/${layer} ${reachable} "a layer includes only those before it")
endforeach()

check_includes(nn/src "${system}|${engine_interface}|${nn_interface}|${nn_private}"
               "nn uses only the engine's public headers")
headers_in(distributed/include < distributed_interface)
headers_in(distributed/src "\"" distributed_private)
set(below "${engine_interface}|${nn_interface}")
check_includes(distributed/src "${system}|${below}|${distributed_interface}|${distributed_private}"
               "distributed uses only the other libraries' public headers")
set(public_rule "public headers need only the standard library and fmt")
check_includes(autograd/include "${standard}|${engine_interface}" ${public_rule})
check_includes(nn/include "${standard}|${engine_interface}|${nn_interface}" ${public_rule})
check_includes(distributed/include "${standard}|${below}" ${public_rule})
