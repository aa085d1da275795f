import errno

from mqc.errors import MqcError
from mqc.jobs.worker import Failed, Finished, JobHandle, Priority, Stopped, Worker
from mqc.progress import Progress, once


def test_urgent_work_goes_between_the_steps_of_background_work():
    order, worker = [], Worker(lambda event: None)

    def background():
        order.append("first step")
        worker.submit(JobHandle(once(lambda: order.append("click")), Priority.NOW))
        yield Progress("working", 1, 2)
        order.append("second step")
        worker.stop()

    worker.submit(JobHandle(background(), Priority.BACKGROUND))
    worker.serve()
    assert order == ["first step", "click", "second step"]


def test_stopping_saves_edits_and_drops_the_rest():
    events = []
    worker = Worker(events.append)
    dropped = worker.submit(JobHandle(once(lambda: "flow"), Priority.NOW))
    saved = worker.submit(JobHandle(once(lambda: "pick"), Priority.SAVE))
    worker.stop()
    worker.serve()
    assert events == [Finished(saved, "pick"), Stopped(dropped)]


def test_a_report_stops_a_cancelled_job_and_a_failure_stops_no_other():
    events = []
    worker = Worker(events.append)

    def download():
        handle.cancel()
        worker.report(Progress("downloading", 0, 0))

    def fail():
        raise MqcError("plain words")

    handle = worker.submit(JobHandle(once(download), Priority.NOW))
    for work in (fail, worker.stop):
        worker.submit(JobHandle(once(work), Priority.SOON))
    worker.serve()
    assert [type(event) for event in events] == [Stopped, Failed, Finished]
    assert events[1].message == "plain words"
    assert "Traceback" in events[1].details


def test_a_cancelled_job_whose_cleanup_fails_stops_no_other():
    events = []
    worker = Worker(events.append)

    def export():
        try:
            handle.cancel()
            yield Progress("Exporting", 0, 2)
        finally:
            raise OSError(errno.ENOSPC, "No space left on device")

    handle = worker.submit(JobHandle(export(), Priority.NOW))
    worker.submit(JobHandle(once(worker.stop), Priority.SOON))
    worker.serve()
    assert [type(event) for event in events] == [Failed, Finished]


def test_a_cancelled_handle_calls_nothing_back_but_its_edit_is_saved():
    replies, saved, heard = [], [], []
    worker = Worker(replies.append)
    edit = worker.submit(JobHandle(once(lambda: saved.append("pick")), Priority.SAVE, heard.append))
    late, wanted = (worker.submit(JobHandle(once(work), Priority.NOW, heard.append)) for work in (int, str))
    worker.submit(JobHandle(once(worker.stop), Priority.SOON))
    edit.cancel()
    worker.serve()
    late.cancel()
    assert [each.active for each in (edit, late, wanted, JobHandle())] == [False, False, True, False]
    for reply in replies:
        reply.handle.deliver(reply)
    assert (saved, heard, wanted.active) == (["pick"], [""], False)
