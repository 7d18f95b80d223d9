from plait_command import main

main()
