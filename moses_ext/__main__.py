from moses_ext.cli import main

main()
