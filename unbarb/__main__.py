from unbarb.cli import main

main()
