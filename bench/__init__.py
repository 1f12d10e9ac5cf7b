"""`make bench`. docs/performance.md gives the method. It borrows the harness in tests/."""
