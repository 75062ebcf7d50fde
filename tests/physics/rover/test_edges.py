"""Exact ties, in coasts of whole numbers: 2 m a second, straight up, in a car of radius 1."""

from tests.physics.rover.drives import circle, drive

COAST = {"physics__friction": 0, "physics__drag": 0, "craft__radius": 1, "start__vy": 2}


def coast(seconds, **keys):
    return drive(seconds=seconds, **COAST, sim__rate=1, **keys)


def test_a_waypoint_counts_from_its_very_edge():
    behind, ahead, grazed, last = (
        circle(0, -1, 1),
        circle(0, 3, 1),
        circle(1, 5, 1),
        circle(0, 11, 1),
    )
    flight = coast(12, waypoint=[behind, ahead, grazed, last])
    assert flight.arrays["waypoint"].tolist()[1:] == [2, 2, 3, 3, 4]
    assert (flight.outcome, flight.duration) == ("FINISHED", 5)


def test_a_speed_exactly_at_its_limit_breaks_it():
    flight = coast(12, waypoint=[circle(0, 11, 1)], limits__max_peak_speed=2)
    assert (flight.outcome, flight.reasons) == ("CRASHED", ("max_peak_speed",))


def test_an_obstacle_that_is_met_at_the_instant_of_the_finish_is_a_crash():
    flight = coast(5, waypoint=[circle(0, 5, 2)], obstacle=[circle(0, 5, 1)], sim__substeps=2)
    assert (flight.outcome, flight.reasons, flight.duration) == ("CRASHED", ("obstacle",), 1.5)


def test_a_drive_that_never_arrives_is_not_held_to_the_limits_at_the_finish():
    keys = {"limits__max_slip": 0, "limits__max_speed": 0.1, "limits__max_peak_speed": 50}
    flight = coast(3, waypoint=[circle(0, 1, 0.5), circle(50, 0, 2)], **keys)
    assert flight.outcome == "TIMEOUT" and {"max_slip", "max_speed"}.isdisjoint(flight.reasons)


def test_the_peak_limits_hold_with_no_waypoint():
    assert coast(3, limits__max_peak_speed=1.5).reasons == ("max_peak_speed",)


def test_the_driver_takes_two_waypoints_on_one_spot():
    waypoints = [{"x": 0, "y": y} for y in (15, 15, 25)]
    flight = drive(seconds=5, pilot="auto", sim__rate=4, start__vy=12, waypoint=waypoints)
    assert flight.outcome == "FINISHED" and not flight.arrays["x"].any()
