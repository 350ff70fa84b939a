# Checks the symbols that a library defines for others. Some must match NEEDED. All must match
# ALLOWED and none FORBIDDEN, where those are given.
if(NOT LIBRARY MATCHES "\\.a$")
  set(dynamic --dynamic)
endif()
execute_process(COMMAND "${NM}" ${dynamic} --defined-only --extern-only --format=posix "${LIBRARY}"
  OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
if(NOT table MATCHES "${NEEDED}")
  message(FATAL_ERROR "${LIBRARY} lacks ${NEEDED}")
endif()
string(REGEX MATCHALL "[^\n]+" symbols "${table}")
foreach(symbol IN LISTS symbols)
  if((ALLOWED AND NOT symbol MATCHES "${ALLOWED}") OR (FORBIDDEN AND symbol MATCHES "${FORBIDDEN}"))
    message(SEND_ERROR "${LIBRARY} exports ${symbol}")
  endif()
endforeach()
