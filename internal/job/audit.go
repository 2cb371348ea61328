package job

import "slices"

// AuditState tracks which code the security auditor has seen.
type AuditState struct {
	// CodeDigest is GuardState.CodeDigest as of the last audit.
	CodeDigest string `json:"code_digest,omitempty"`
	// RejectionCount is the number of consecutive specialist rounds with blocking findings.
	RejectionCount int `json:"rejection_count,omitempty"`
}

// reopenSecurityAudit starts another specialist round with only the security auditor, once a head whose code differs from
// the audited code has passed review.
func (r *Record) reopenSecurityAudit(policy Policy) {
	round := &r.Specialists
	if !round.Finished || round.Audit.CodeDigest == r.Guards.CodeDigest || !r.isReviewed() || r.isRunning(Review) {
		return
	}
	round.Audit.CodeDigest = r.Guards.CodeDigest
	if r.Guards.CodeDigest == "" || slices.Contains(policy.DisabledRoles, SecurityAuditor) {
		return
	}
	if r.Specialist(SecurityAuditor) == nil {
		round.List = append(round.List, Specialist{Role: SecurityAuditor})
	}
	for i := range round.List {
		round.List[i].Forwarded = true
	}
	auditor := r.Specialist(SecurityAuditor)
	*auditor, round.Finished = Specialist{Role: SecurityAuditor, Attempts: auditor.Attempts}, false
}

// transferAudit keeps the audit valid if commit, whose code has digest, holds the approved change, as after a base merge.
func (r *Record) transferAudit(commit, digest string, matchesApproved bool) {
	if audit := &r.Specialists.Audit; r.Specialists.Started && audit.CodeDigest == r.Guards.CodeDigest && (matchesApproved || commit == r.Review.ApprovedCommit) {
		audit.CodeDigest = digest
	}
}
