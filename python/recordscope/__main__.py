"""`python -m recordscope` is the `recordscope` script."""

from _recordscope_script import main

if __name__ == "__main__":
    main()
