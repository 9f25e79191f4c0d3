from radar_despeckle.cli.main import main

main(prog_name="radar-despeckle")
