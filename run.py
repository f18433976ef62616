"""`python run.py COMMAND --flags` is the same program as `jtt COMMAND --flags`."""

from jtt.cli.main import main

if __name__ == "__main__":
    main()
