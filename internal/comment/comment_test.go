package comment

import "testing"

func TestClassify_FindsCommandAndAudience(t *testing.T) {
	for body, expected := range map[string]Classification{
		"drover: stop":                          {Command: Stop},
		"Drover: STOP!":                         {Command: Stop},
		"`drover: stop`":                        {Command: Stop},
		"drover: `resume`":                      {Command: Resume},
		"@drover merge it now, please":          {Command: Merge},
		"> drover: stop\n\ndrover: resume":      {Command: Resume},
		"drover: stop, I will do this myself":   {Command: Stop, Audience: AudienceDrover},
		"drover: merge\n\nFix the typo first.":  {Audience: AudienceDrover},
		"drover: merge, but not before Friday":  {Audience: AudienceDrover},
		"drover: merge these two functions":     {Audience: AudienceDrover},
		"drover: stop using the old endpoint":   {Audience: AudienceDrover},
		"> drover: merge\n\nWho said that?":     {Audience: AudienceAny},
		"> drover: merge":                       {Audience: AudienceAny},
		"You could say `drover: merge`":         {Audience: AudienceAny},
		"/retest":                               {},
		"/lgtm\n/approve\n/assign @alice":       {},
		"/test pull-unit-tests":                 {},
		"/some-bot --force":                     {},
		"bors r+":                               {},
		"/lgtm\n\nBut rename the function.":     {Audience: AudienceAny},
		"/tmp is the wrong directory":           {Audience: AudienceAny},
		"/api/v2 should be used":                {Audience: AudienceAny},
		"@coderabbitai review":                  {Audience: AudienceOthers},
		"@alice I can review tomorrow":          {Audience: AudienceOthers},
		"Thanks @alice!":                        {Audience: AudienceOthers},
		"cc @acme/security":                     {Audience: AudienceOthers},
		"@alice is right. @drover, rename it.":  {Audience: AudienceDrover},
		"@shop-bot rename it":                   {Audience: AudienceDrover},
		"Rename it, as @alice suggested":        {Audience: AudienceAny},
		"`@Override` is missing":                {Audience: AudienceAny},
		"Write to drover@example.com":           {Audience: AudienceAny},
		"do not add this, and do not merge":     {Audience: AudienceAny, ForbidsMerge: true},
		"@alice please don’t merge this yet":    {Audience: AudienceOthers, ForbidsMerge: true},
		"**DO NOT MERGE**":                      {ForbidsMerge: true},
		"[DO NOT MERGE] Add a cart":             {Audience: AudienceAny, ForbidsMerge: true},
		"**Do not merge** until legal agrees":   {Audience: AudienceAny, ForbidsMerge: true},
		"/hold":                                 {ForbidsMerge: true},
		"/hold needs legal review":              {ForbidsMerge: true},
		"/hold cancel":                          {},
		"@shop-bot stop":                        {Command: Stop},
		"drover pause":                          {Command: Stop},
		"LGTM, thanks! 👍🏽":                      {Audience: AudienceCourtesy},
		"Thanks, but rename it":                 {Audience: AudienceAny},
		"This should not be merged until May":   {Audience: AudienceAny, ForbidsMerge: true},
		"drover: don't merge":                   {Audience: AudienceDrover, ForbidsMerge: true},
		"Do not merge adjacent cells":           {Audience: AudienceAny},
		"I removed the `do-not-merge` label":    {Audience: AudienceAny},
		"> do not merge\n\nThat is settled now": {Audience: AudienceAny},
	} {
		actual := Classify(body, "shop-bot[bot]")
		if actual.Objects = false; actual != expected {
			t.Errorf("Classify(%q) = %+v, expected %+v", body, actual, expected)
		}
	}
}

func TestClassify_FindsPossibleObjections(t *testing.T) {
	for body, expected := range map[string]bool{
		"@bob wait, this breaks billing": true, "@bob it mustn't go in": true, "@alice I can review tomorrow": false, "@coderabbitai review": false,
	} {
		if actual := Classify(body, "").Objects; actual != expected {
			t.Errorf("Classify(%q).Objects = %t", body, actual)
		}
	}
}
