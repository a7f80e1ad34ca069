from defect_lab.cli.main import main

main()
