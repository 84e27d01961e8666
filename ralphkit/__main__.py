from ralphkit.cli import main

main(prog_name="ralphkit")
