"""AppTest starts here: given app.py itself, it would run the pages without it."""

from app import main

main()
