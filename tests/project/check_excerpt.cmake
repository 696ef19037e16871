# Fails unless the text of the file EXCERPT is in the file SOURCE.
cmake_minimum_required(VERSION 3.22)

file(READ ${EXCERPT} excerpt)
file(READ ${SOURCE} source)
string(FIND "${source}" "${excerpt}" position)
if(position EQUAL -1)
  message(FATAL_ERROR "${SOURCE} does not have this text:\n${excerpt}")
endif()
