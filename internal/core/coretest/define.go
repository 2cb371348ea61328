package coretest

import (
	"context"

	"github.com/drover/drover/internal/job"
)

// Define is `drover define --auto TOPIC` without the PRD file. The user gives answers, and then ends the interview.
func (m *Machine) Define(topic string, answers ...string) *Process {
	m.fixture.t.Helper()
	return m.runCommand("define", nil, func(ctx context.Context, p *Process, s components) error {
		draft, err := s.pipeline.Planner.RunInterview(ctx, topic, func(job.ClarificationQuestion) (answer string, more bool) {
			if more = len(answers) > 0; more {
				answer, answers = answers[0], answers[1:]
			}
			return answer, more
		})
		if err != nil {
			return err
		}
		issue, err := s.pipeline.Planner.CreateIssue(ctx, draft, "type:feature")
		if err != nil {
			return err
		}
		return p.handleReport(s.pipeline.Operator.PartitionIssue(ctx, issue.Key, "docs/prds/"+topic+".md"))
	})
}
