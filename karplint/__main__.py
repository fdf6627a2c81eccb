from karplint.cli import main

main()
