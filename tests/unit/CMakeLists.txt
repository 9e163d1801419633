tracehub_tests(unit)
