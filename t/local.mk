check_PROGRAMS += $(unit_tests)
TESTS = $(unit_tests) $(script_tests)
TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
AM_TESTS_ENVIRONMENT = GNN_BUILD_DIR='$(abs_top_builddir)'; export GNN_BUILD_DIR;
EXTRA_DIST += $(script_tests) t/lib.sh t/tap.h
