from modeshift_cli.main import main

main(prog_name="modeshift")
