import errno

from mqc.errors import MqcError
from mqc.jobs.worker import Failed, Finished, Priority, Stopped, Worker
from mqc.progress import Progress, once


def test_urgent_work_goes_between_the_steps_of_background_work():
    order, worker = [], Worker(lambda event: None)

    def background():
        order.append("first step")
        worker.submit(once(lambda: order.append("click")), Priority.NOW)
        yield Progress("working", 1, 2)
        order.append("second step")
        worker.stop()

    worker.submit(background(), Priority.BACKGROUND)
    worker.serve()
    assert order == ["first step", "click", "second step"]


def test_stopping_saves_edits_and_drops_the_rest():
    events = []
    worker = Worker(events.append)
    dropped = worker.submit(once(lambda: "flow"), Priority.NOW)
    saved = worker.submit(once(lambda: "pick"), Priority.SAVE)
    worker.stop()
    worker.serve()
    assert events == [Finished(saved, "pick"), Stopped(dropped)]


def test_a_report_stops_a_cancelled_job_and_a_failure_stops_no_other():
    events = []
    worker = Worker(events.append)

    def download():
        ticket.cancelled = True
        worker.report(Progress("downloading", 0, 0))

    def fail():
        raise MqcError("plain words")

    ticket = worker.submit(once(download), Priority.NOW)
    for work in (fail, worker.stop):
        worker.submit(once(work), Priority.SOON)
    worker.serve()
    assert [type(event) for event in events] == [Stopped, Failed, Finished]
    assert events[1].message == "plain words"
    assert "Traceback" in events[1].details


def test_a_cancelled_job_whose_cleanup_fails_stops_no_other():
    events = []
    worker = Worker(events.append)

    def export():
        try:
            ticket.cancelled = True
            yield Progress("Exporting", 0, 2)
        finally:
            raise OSError(errno.ENOSPC, "No space left on device")

    ticket = worker.submit(export(), Priority.NOW)
    worker.submit(once(worker.stop), Priority.SOON)
    worker.serve()
    assert [type(event) for event in events] == [Failed, Finished]
