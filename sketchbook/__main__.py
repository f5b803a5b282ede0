from sketchbook.cli import main

main()
