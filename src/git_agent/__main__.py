from git_agent.cli.main import main

main()
