"""Why a candidate that scores higher than the proposal isn't proposed."""

from mqc.diagnosis.causes import passed_over
from mqc.pick.policies import POLICIES
from mqc.pick.records import Candidate, FlowKind, FrameReview, Unresolved
from mqc.reference.kinds import REFERENCES
from mqc.settings import Policy
from mqc.view.snapshot import Snapshot


def refusals(frame: FrameReview, snapshot: Snapshot) -> dict[int, str]:
    """By offset, from the highest score down. Each reason can follow "but"."""
    return {each.offset: _reason(each, frame, snapshot) for each in passed_over(frame)}


def _reason(candidate: Candidate, frame: FrameReview, snapshot: Snapshot) -> str:
    """The faults of the flow itself come first, as they hold whether it competed or not."""
    policy, adjacent = POLICIES[snapshot.settings.policy], frame.candidates[frame.adjacent_offset]
    guarded, guards = snapshot.settings.policy == Policy.GUARDED, policy.guards
    credible = REFERENCES[frame.reference].exact or guards.is_credible(candidate, adjacent)
    distrusted = frame.doubt is not None or frame.unresolved == Unresolved.NO_OBJECT
    reasons = {
        "it shows no motion": not candidate.moves,
        "it is a failed match": guarded and candidate.kind == FlowKind.MISMATCHED,
        "the analysis hasn't decided this frame yet": not snapshot.is_decided(frame),
        "the paper's policy replaces only flows at or under the threshold": not policy.examines(
            low_quality=frame.low_quality
        ),
        f"nothing is proposed where {frame.doubt or Unresolved.NO_OBJECT}": guarded and distrusted,
        "the gain is too small to matter": guarded and candidate.score <= adjacent.score + guards.least_gain,
        "its motion map is blurrier than the adjacent flow's": guarded and not credible,
        "no candidate competes where the adjacent flow is this good": len(frame.contenders) == 1,
        "a nearer offset scored low, so the search stopped short of it": frame.screened
        and candidate.offset not in frame.contenders,
        "only −1 and +1 compete where the adjacent flow is this good": candidate.offset not in frame.contenders,
    }
    return next((reason for reason, holds in reasons.items() if holds), str(Unresolved.NO_OBJECT))
