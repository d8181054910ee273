from olnt_ros.nodes.support.health import Problems, Timings


def test_a_lasting_problem_is_logged_rarely_and_shown_until_it_has_passed():
    log, clock = [], [0.0]
    problems = Problems(log.append, lambda: clock[0])
    for clock[0] in range(45):
        problems.report("frame", f"bad frame {clock[0]}")
    assert log == ["bad frame 0", "bad frame 30"]
    assert problems.current() == ["bad frame 44"]
    clock[0] += 10
    assert not problems.current()


def test_timings_average_since_the_last_report():
    timings = Timings()
    timings.add(0.002, 0.010)
    timings.add(0.004, None)
    assert list(timings.take().values()) == [2, "3.0", "10.0"]
    assert list(timings.take().values()) == [2, "unknown", "unknown"]
