"""What lands, and what needs fixing afterwards."""

from axctl.insights.views.view import Insight
from axctl.store.scope import during, in_repositories

_CLOSURE = f"""
    SELECT kind, count(*) AS commits, sum(confidence = 'high') AS high_confidence, max(ts) AS last_seen
    FROM commit_kind WHERE {in_repositories()} AND {during()}
    GROUP BY kind ORDER BY commits DESC, kind LIMIT :limit"""

_FIXES = f"""
    SELECT chain.*, repository.name AS repository, feature_sha AS feature_commit, feature.subject AS feature_message,
        fix_sha AS fix_commit, fix.subject AS fix_message
    FROM fix_chain AS chain JOIN repository ON repository.id = chain.repository_id
        JOIN commit_kind AS feature ON feature.repository_id = chain.repository_id AND feature.sha = feature_sha
        JOIN commit_kind AS fix ON fix.repository_id = chain.repository_id AND fix.sha = fix_sha
    WHERE {in_repositories("chain.repository_id")} AND {during("chain.ts")}
    ORDER BY overlap_count DESC, days_between, fix_sha LIMIT :limit"""

_SKILL_CANDIDATES = f"""
    SELECT *, 'candidate' AS status
    FROM skill_candidate WHERE {in_repositories()} AND {during("last_seen")}
    ORDER BY fix_chain_count DESC, id LIMIT :limit"""

_STAND_INS = "Where git has no history, the commits that sessions made stand in, with the files edited before each."
_NO_CHAIN = "No fix commit shares a file with a feature commit of the 14 days before it."

VIEWS = (
    Insight(
        "closure",
        "What kinds of commit land?",
        "kind commits high_confidence last_seen",
        _CLOSURE,
        "No commits were found in the repositories where sessions ran.",
        note=_STAND_INS,
    ),
    Insight(
        "post-feature-fixes",
        "Which features needed fixing soon after?",
        "repository feature_commit feature_message* fix_commit fix_message* overlap_count overlap_files[] days_between "
        "confidence ts",
        _FIXES,
        _NO_CHAIN,
        note=_STAND_INS,
    ),
    Insight(
        "skill-candidates",
        "Where would a checklist prevent repeat fixes?",
        "name trigger_pattern* suspected_gap* proposed_behavior* confidence expected_impact* fix_chain_count status",
        _SKILL_CANDIDATES,
        _NO_CHAIN,
        note=_STAND_INS,
    ),
)
