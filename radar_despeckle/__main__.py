from radar_despeckle.cli import main

main(prog_name="radar-despeckle")
