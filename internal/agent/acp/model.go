package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/jsonl"
)

// modelList holds the models that a session offers.
type modelList struct {
	configID     sdk.SessionConfigId // empty for the legacy session/set_model API
	current      string
	ids          []string
	displayNames []string // parallel to ids
}

func (o *modelList) addModel(id, name string) {
	o.ids, o.displayNames = append(o.ids, id), append(o.displayNames, name)
}

// findModel returns the index of model by ID or display name, or -1.
func (o modelList) findModel(model string) int {
	matches := func(s string) bool { return strings.EqualFold(s, model) }
	if i := slices.IndexFunc(o.ids, matches); i >= 0 {
		return i
	}
	return slices.IndexFunc(o.displayNames, matches)
}

func (s newSessionResponse) listModels() modelList {
	for _, option := range s.ConfigOptions {
		o := option.Select
		if o == nil || o.Id != "model" && (o.Category == nil || *o.Category != sdk.SessionConfigOptionCategoryModel) {
			continue
		}
		values := *cmp.Or(o.Options.Ungrouped, &sdk.SessionConfigSelectOptionsUngrouped{})
		for _, group := range *cmp.Or(o.Options.Grouped, &sdk.SessionConfigSelectOptionsGrouped{}) {
			values = append(values, group.Options...)
		}
		models := modelList{configID: o.Id, current: string(o.CurrentValue)}
		for _, v := range values {
			models.addModel(string(v.Value), v.Name)
		}
		return models
	}
	models := modelList{current: s.Models.Current}
	for _, m := range s.Models.Available {
		models.addModel(m.ID, m.Name)
	}
	return models
}

func (o modelList) String() string {
	const maxListed = 60
	if len(o.ids) > maxListed {
		return fmt.Sprintf("%s and %d more", modelList{ids: o.ids[:maxListed]}, len(o.ids)-maxListed)
	}
	quoted := make([]string, len(o.ids))
	for i, model := range o.ids {
		quoted[i] = jsonl.TruncateMessage(model)
	}
	return strings.Join(quoted, ", ")
}

func (c *conversation) selectModel(ctx context.Context, session newSessionResponse) error {
	models := session.listModels()
	if c.provider != "" && !slices.ContainsFunc(models.ids, func(model string) bool { return strings.HasPrefix(strings.ToLower(model), c.provider+"/") }) {
		return outageError{agent.Outage{Kind: agent.Auth, Detail: fmt.Sprintf("the agent has no login for %s: log in to it there, or choose one of %s", jsonl.TruncateMessage(c.provider), models)}}
	}
	requested := cmp.Or(c.call.Model, models.current)
	// OpenCode reports the configured model as current without validating it.
	if requested == models.current && c.provider == "" {
		c.meter.setModel(requested)
		return nil
	}
	i := models.findModel(requested)
	switch {
	case len(models.ids) == 0:
		return fmt.Errorf("the agent does not support model selection, so model %q cannot be used: remove the model from the config, or pass the model as an argument in agent.command", requested)
	case i < 0:
		return fmt.Errorf("the agent has no model %q: choose one of %s", requested, models)
	}
	requested = models.ids[i]
	c.meter.setModel(requested)

	var err error
	if models.configID != "" {
		err = c.conn.SendRequestNoResult(ctx, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionRequest{
			ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: session.SessionID, ConfigId: models.configID, Value: sdk.SessionConfigValueId(requested)},
		})
	} else {
		err = c.conn.SendRequestNoResult(ctx, "session/set_model", map[string]string{"sessionId": string(session.SessionID), "modelId": requested})
	}
	if err != nil {
		return classifyError(fmt.Sprintf("would not use the model %q", requested), err)
	}
	return nil
}
