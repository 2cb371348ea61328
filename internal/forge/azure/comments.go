package azure

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	wit "github.com/microsoft/azure-devops-go-api/azuredevops/v7/workitemtracking"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge/azure/richtext"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

const commentsVersion = apiVersion + "-preview.3"

// ListComments implements tracker.IssueReader.
func (f *Forge) ListComments(ctx context.Context, key issue.Key) ([]board.Comment, error) {
	r := request{
		operation: fmt.Sprint("reading the comments on #", key), path: f.itemPath(key.Number()) + "/comments",
		version: commentsVersion, query: url.Values{"order": {"asc"}},
	}
	var all []board.Comment
	for {
		var page struct {
			Comments []struct {
				Text, Format              string
				CreatedBy                 identity
				CreatedDate, ModifiedDate time.Time
			}
			ContinuationToken string
		}
		if err := f.doRequest(ctx, r, &page); err != nil {
			return nil, err
		}
		for _, c := range page.Comments {
			text := section{stored: c.Text, isMarkdown: strings.EqualFold(c.Format, "markdown")}.text()
			all = append(all, board.Comment{Author: f.resolveLogin(c.CreatedBy), Body: text, CreatedAt: c.CreatedDate, EditedAt: c.ModifiedDate})
		}
		if page.ContinuationToken == "" || len(page.Comments) == 0 {
			return all, nil
		}
		r.query.Set("continuationToken", page.ContinuationToken)
	}
}

// CreateComment implements tracker.IssueWriter.
func (f *Forge) CreateComment(ctx context.Context, key issue.Key, body sanitize.Text) error {
	return f.doRequest(ctx, request{
		operation: fmt.Sprint("commenting on #", key), method: http.MethodPost, path: f.itemPath(key.Number()) + "/comments",
		version: commentsVersion, body: wit.CommentCreate{Text: new(richtext.ToHTML(body.String(), "", f.Info().URL))},
	}, nil)
}
