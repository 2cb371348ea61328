package job

// renames maps the JSON field names of an object in version 1 to their changes in version 2.
type renames map[string]struct {
	name   string  // empty if the name is unchanged
	fields renames // for an object, or for each object of an array
}

// version1Renames describes a released format, and so does not change with the Go types.
var version1Renames = renames{
	"tenure": {name: "lease_id"}, "rev": {name: "revision"}, "updated": {name: "updated_at"},
	"era": {name: "epoch"}, "started": {name: "started_at"}, "base_fix": {name: "is_base_fix"},
	"spend": {name: "usage"}, "raised_usd": {name: "raised_limit_usd"}, "start": {name: "base_commit"},
	"pushed": {name: "remote_head"}, "pushed_start": {name: "remote_base_commit"}, "refresh": {name: "pending_base_merge"},
	"replant": {name: "rebase_onto"}, "foreign": {name: "unmerged_remote_head"}, "foreign_start": {name: "unmerged_base_commit"},
	"stalled": {name: "failed_step_kinds"}, "marked": {name: "labels_applied"}, "misled": {name: "mistargeted_pull_request"},
	"pull_text": {name: "pull_request_text"}, "notices": {name: "pending_comments"}, "noticed": {name: "out_of_scope_findings"},
	"omitted": {name: "omitted_files"},
	"members": {name: "claimed_issues", fields: renames{
		"former": {name: "previous_status"}, "labelled": {name: "labeled_at"}, "theirs": {name: "blocked_by_user"},
		"shown": {name: "applied_labels", fields: renames{
			"hold": {name: "blocking_label"},
		}},
	}},
	"tasks": {fields: renames{
		"needs": {name: "depends_on"}, "within": {name: "epic_issue"}, "one_line": {name: "is_one_line_edit"},
		"criteria": {name: "has_criteria"}, "novel": {name: "is_novel"}, "doubts": {name: "open_questions"},
		"assumed": {name: "assumptions"}, "tries": {name: "attempts"}, "work": {name: "changeset"},
		"merged": {name: "merge_changeset"}, "begun": {name: "has_commits"}, "overruled": {name: "overridden_label"},
		"shelved": {name: "suspended"}, "late": {name: "added_after_start"},
		"spec": {fields: renames{
			"adopted": {name: "accepted"},
		}},
	}},
	"epic": {fields: renames{
		"under": {name: "sub_issues"}, "one_line": {name: "is_one_line_edit"}, "criteria": {name: "has_criteria"},
		"novel": {name: "is_novel"}, "doubts": {name: "open_questions"}, "assumed": {name: "assumptions"},
		"tries": {name: "attempts"}, "stuck": {name: "blocked_reason"},
		"spec": {fields: renames{
			"adopted": {name: "accepted"},
		}},
	}},
	"plan": {fields: renames{
		"due": {name: "needs_sync"}, "opens": {name: "can_create_parts"}, "stack": {name: "stack_decision"},
		"status": {name: "status_label"}, "under": {name: "sub_issues"}, "opened": {name: "created_issues"},
		"tries": {name: "attempts"},
		"drop": {name: "dropped_part", fields: renames{
			"why": {name: "reason"},
		}},
		"standing": {name: "sync_status", fields: renames{
			"trouble": {name: "problem"}, "next": {name: "next_part"}, "stacks": {name: "requires_stacking"},
			"fresh": {name: "recently_approved"}, "orphans": {name: "has_orphaned_parts"}, "waits": {name: "description"},
		}},
	}},
	"cut": {name: "partition", fields: renames{
		"why": {name: "reason"}, "awaited": {name: "blockers"}, "of": {name: "plan_digest"},
		"tries": {name: "attempts"}, "misses": {name: "invalid_result_count"}, "flaw": {name: "last_error"},
	}},
	"parent": {fields: renames{
		"pull": {name: "pull_request"}, "root": {name: "root_commit"}, "beneath": {name: "ancestor_pull_requests"},
		"undercut": {name: "ancestor_dropped"}, "landing": {name: "merged"}, "followed": {name: "checked_head"},
		"gone": {name: "dropped"},
	}},
	"unstacked": {name: "former_parent", fields: renames{
		"trace": {name: "dependency_line_stale"}, "gone": {name: "dropped"},
	}},
	"offered": {name: "unconfirmed_pushes", fields: renames{
		"task": {name: "task_key"}, "try": {name: "attempt"}, "start": {name: "source_commit"},
		"spend": {name: "usage"},
	}},
	"checkout": {fields: renames{
		"drafts": {fields: renames{
			"work": {name: "changeset"},
		}},
	}},
	"running": {fields: renames{
		"task": {name: "task_key"}, "try": {name: "attempt"}, "start": {name: "source_commit"},
		"spend": {name: "usage"},
	}},
	"collisions": {fields: renames{
		"rivals": {name: "competing_pull_requests"}, "compared": {name: "overlap_checked"},
	}},
	"confirmed": {name: "confirmations", fields: renames{
		"pull": {name: "pull_request_head"},
	}},
	"guards": {fields: renames{
		"scanned": {name: "scanned_commit"}, "code": {name: "changes_code"},
		"hits": {name: "violations", fields: renames{
			"gone": {name: "history_only"},
		}},
		"approved": {fields: renames{
			"gone": {name: "history_only"},
		}},
		"rejected": {fields: renames{
			"gone": {name: "history_only"},
		}},
		"own": {name: "self_authored", fields: renames{
			"gone": {name: "history_only"},
		}},
	}},
	"checks": {fields: renames{
		"passed": {name: "passed_commit"}, "retried": {name: "retried_commit"},
	}},
	"review": {fields: renames{
		"approved": {name: "approved_commit"}, "start": {name: "base_commit"}, "same": {name: "equivalent_commit"},
		"tries": {name: "attempts"}, "raised": {name: "blocking_finding_count"}, "fixes": {name: "fix_count"},
		"unclean": {name: "consecutive_rejections"}, "misses": {name: "invalid_result_count"},
	}},
	"specialists": {fields: renames{
		"called": {name: "started"}, "over": {name: "finished"},
		"list": {fields: renames{
			"work": {name: "changeset"}, "tries": {name: "attempts"}, "misses": {name: "invalid_result_count"},
		}},
	}},
	"repair": {fields: renames{
		"merged": {name: "merge_changeset"}, "merges": {name: "merge_parent"}, "start": {name: "base_commit"},
		"void": {name: "stale"}, "work": {name: "changeset"}, "built": {name: "implemented"},
		"stuck": {name: "blocked_reason"},
	}},
	"pull": {name: "pull_request", fields: renames{
		"kept": {name: "drafted_by_user"}, "writes": {name: "unconfirmed_writes"}, "shows": {name: "description_key"},
		"labelled": {name: "labeled"},
	}},
	"outlook": {name: "pull_request_snapshot", fields: renames{
		"hold": {name: "hold_label"}, "objector": {name: "changes_requested_by"}, "awaited": {name: "has_missing_checks"},
		"unproven": {name: "no_base_checks"}, "ejected": {name: "removed_from_queue"}, "own": {name: "own_failures"},
		"inherited": {name: "inherited_failures"}, "healed": {name: "base_recovered"},
	}},
	"ci": {fields: renames{
		"readied": {name: "pushed_as_draft"}, "inherited": {name: "inherited_failures"}, "unrepaired": {name: "empty_repair_report"},
		"seen": {name: "seen_checks"}, "repairs": {name: "repair_count"},
	}},
	"remarks": {name: "feedback", fields: renames{
		"from": {name: "start_commit"}, "taken": {name: "handled_keys"}, "began": {name: "started_at"},
	}},
	"observation": {name: "issue_tracking", fields: renames{
		"baselined": {name: "has_baseline"},
	}},
	"holds": {name: "hold_state", fields: renames{
		"overruled": {name: "overridden"},
	}},
	"consent": {fields: renames{
		"go_ahead": {name: "merge_requested"}, "go_ahead_key": {name: "merge_comment_key"}, "latest": {name: "overrides_feedback"},
	}},
	"gate": {name: "merge_gate", fields: renames{
		"behind": {name: "behind_head"}, "needs": {name: "blocked_reason"}, "tried": {name: "rejected"},
		"red_base": {name: "failing_base"}, "checked": {name: "checked_merge_key"}, "unanswered": {name: "consecutive_errors"},
	}},
	"question": {fields: renames{
		"notice": {name: "comment_id"},
	}},
	"halt": {fields: renames{
		"routine": {name: "expected"}, "for_the_day": {name: "daily_budget_exhausted"}, "tenure": {name: "lease_id"},
		"checked_out": {name: "is_checked_out"},
	}},
	"end": {name: "outcome", fields: renames{
		"keep_pull": {name: "keep_pull_request"}, "branch": {name: "branch_tip_to_delete"}, "closed": {name: "issues_closed"},
	}},
}
