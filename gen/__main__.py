from kummergen.cli import main

main()
