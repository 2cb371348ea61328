// Package web is the dashboard: server-rendered pages and charts, and one script that reloads a page on each server-sent
// event.
//
// A page is rendered from the store and from the latest board snapshot. The snapshot is read in the background, so no
// request waits for the forge or the remote.
package web

import (
	"context"
	"embed"
	"errors"
	"html/template"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/store"
)

//go:embed templates static/*.css static/*.js static/*.svg
var embeddedFiles embed.FS

// Answerer stores the answer to a job's question.
type Answerer interface {
	AnswerQuestion(ctx context.Context, key issue.Key, expectedDigest string, answer job.Answer) (*job.Record, error)
}

// BoardReader reads the board and the claims.
type BoardReader interface {
	Read(ctx context.Context) report.BoardState
}

// Options configures a dashboard.
type Options struct {
	Store     *store.Store
	Mirror    *git.Mirror
	Board     BoardReader
	Answerer  Answerer
	Budget    *budget.Limiter
	Heartbeat *snapshot.Heartbeat
	Secrets   *secret.Finder
	Events    event.Sink

	Name   string // the repository name
	Slots  int
	Limits config.Pickup
	Policy job.Policy
	// HasScheduler is true if this process runs scheduler cycles, and so processes an answer immediately.
	HasScheduler bool
	// Monitor, if set, serves /metrics and /healthz, which need no token.
	Monitor http.Handler
}

type server struct {
	Options
	ctx       context.Context
	tasks     sync.WaitGroup
	follower  *store.SnapshotCache
	templates *template.Template

	snapshot atomic.Pointer[report.BoardState]
	// lastActiveAt is the time of the last client activity, in Unix milliseconds. changeCount counts the changes that the
	// store revision does not include.
	lastActiveAt, changeCount atomic.Int64

	redactionCache *lru.Cache[string, string]
	diffs          *lru.Cache[string, *diffTask]
	logs           *lru.Cache[logCacheKey, []logBlock]

	pendingAnswers  singleflight.Group
	recordedAnswers *lru.Cache[answerSubmission, struct{}]
}

func newServer(ctx context.Context, o Options) (s *server, err error) {
	s = &server{Options: o, ctx: ctx, follower: &store.SnapshotCache{Store: o.Store}}
	s.snapshot.Store(&report.BoardState{})
	// lru.New fails only for a size below 1.
	s.redactionCache, _ = lru.New[string, string](1024)
	s.diffs, _ = lru.New[string, *diffTask](64)
	s.logs, _ = lru.New[logCacheKey, []logBlock](16)
	s.recordedAnswers, _ = lru.New[answerSubmission, struct{}](64)
	s.templates, err = template.New("").Funcs(s.buildFuncMap()).ParseFS(embeddedFiles, "templates/*.html")
	return s, err
}

// Serve serves the dashboard until ctx is canceled.
func (p *Port) Serve(ctx context.Context, o Options) error {
	ctx, cancel := context.WithCancel(ctx)
	s, err := newServer(ctx, o)
	defer s.tasks.Wait()
	defer cancel()
	if err != nil {
		return err
	}
	httpServer := &http.Server{
		Handler: newAuthHandler(p.readToken, s.newRouter(), o.Monitor), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	s.tasks.Go(secret.Preload)
	s.tasks.Go(func() { _, _ = s.follower.Read() }) // warms the cache for the first request, which reports any error
	s.tasks.Go(s.pollBoard)
	s.tasks.Go(func() {
		<-ctx.Done()
		shutdownCtx, cancelShutdown := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancelShutdown()
		if httpServer.Shutdown(shutdownCtx) != nil {
			_ = httpServer.Close()
		}
	})
	if err := httpServer.Serve(p); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *server) newRouter() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.newPageHandler("now", buildNowPage))
	mux.Handle("GET /board", s.newPageHandler("board", buildBoardPage))
	mux.Handle("GET /inbox", s.newPageHandler("inbox", buildInboxPage))
	mux.Handle("GET /timeline", s.newPageHandler("timeline", buildTimelinePage))
	mux.Handle("GET /spend", s.newPageHandler("spend", buildSpendPage))
	mux.Handle("GET /stacks", s.newPageHandler("stacks", buildStacksPage))
	mux.Handle("GET /job", s.newPageHandler("job", buildJobPage))
	mux.Handle("GET /transcript", s.newPageHandler("transcript", buildTranscriptPage))
	mux.Handle("GET /diff", s.newPageHandler("whole-diff", buildDiffPage))
	mux.Handle("GET /", s.newPageHandler("", func(*view) (any, error) { return nil, notFoundError("There is no such page.") }))
	mux.Handle("GET /static/{file}", http.FileServerFS(embeddedFiles))
	mux.HandleFunc("GET /events", s.handleEvents)
	mux.HandleFunc("POST /answer", s.handleAnswer)
	return mux
}
