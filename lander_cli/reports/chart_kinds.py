"""What the charts show for each kind."""

from lander_cli.reports import bodies_charts, lander_charts, rover_charts

CHARTS = {
    "lander": lander_charts.CHARTS,
    "bodies": bodies_charts.CHARTS,
    "rover": rover_charts.CHARTS,
}
