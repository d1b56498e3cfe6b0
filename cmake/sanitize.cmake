# Under the sanitizers, optimising doubles a file's build time. The layers must keep it, because Clang
# refuses an optimised precompiled header in a file that is not optimised.
target_compile_options(lockcheck_models PRIVATE -O0)

if(LOCKCHECK_TESTS)
  # Users never run the brute-force reference, and it would take most of the tests' time.
  target_compile_options(test_enumerator PRIVATE -fno-sanitize=all)
  target_compile_options(test_programs PRIVATE -O0)
endif()
