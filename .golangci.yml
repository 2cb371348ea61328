version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    modernize:
      disable: [stringsbuilder] # += reads better where a loop joins a handful of lines
    gocognit:
      min-complexity: 30
    depguard:
      rules:
        # Whatever is not listed is refused. forbidigo keeps the clock out.
        pure:
          files:
            - "**/internal/{board,codeowners,comment,conflict,convention,logexcerpt,guard,issue,job,lazyregexp,knowledge,markdown,partition,textutil,pricing,web/graph}/**"
            - "!$test"
          list-mode: strict
          allow:
            - bytes
            - cmp
            - crypto/sha256
            - database/sql/driver
            - encoding/json
            - errors
            - fmt
            - html$
            - iter
            - maps
            - math$
            - net/url
            - path$
            - reflect
            - regexp
            - slices
            - strconv
            - strings
            - sync$
            - time
            - unicode
            - github.com/bmatcuk/doublestar
            - github.com/goccy/go-yaml
            - github.com/pelletier/go-toml
            - github.com/sergi/go-diff
            - github.com/yuin/goldmark
            - golang.org/x/text
            - mvdan.cc/sh/v3/syntax
            - github.com/drover/drover/internal/board
            - github.com/drover/drover/internal/comment
            - github.com/drover/drover/internal/convention
            - github.com/drover/drover/internal/logexcerpt
            - github.com/drover/drover/internal/guard
            - github.com/drover/drover/internal/issue
            - github.com/drover/drover/internal/job
            - github.com/drover/drover/internal/lazyregexp
            - github.com/drover/drover/internal/knowledge
            - github.com/drover/drover/internal/markdown
            - github.com/drover/drover/internal/partition
            - github.com/drover/drover/internal/textutil
            - github.com/drover/drover/internal/pricing
        # Each of these rules names who may import a layer, so a new package starts beneath them all.
        cli:
          files: ["**/internal/**", "!$test", "!**/internal/**/*test/**", "!**/internal/cli/**"]
          deny:
            - { pkg: github.com/drover/drover/internal/cli$, desc: &layering imports point down the layers in docs/architecture.md }
        app:
          files: ["**/internal/**", "!$test", "!**/internal/**/*test/**", "!**/internal/{cli,app}/**"]
          deny:
            - { pkg: github.com/drover/drover/internal/app$, desc: *layering }
        core:
          files: ["**/internal/**", "!$test", "!**/internal/**/*test/**", "!**/internal/{cli,app,core,doctor,worker}/**"]
          deny:
            - { pkg: github.com/drover/drover/internal/core$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/doctor$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/worker$, desc: *layering }
        control:
          files: ["**/internal/**", "!$test", "!**/internal/**/*test/**", "!**/internal/{cli,app,core,doctor,worker,control,planning}/**"]
          deny:
            - { pkg: github.com/drover/drover/internal/control$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/planning$, desc: *layering }
        scheduler:
          files: ["**/internal/**", "!$test", "!**/internal/**/*test/**", "!**/internal/{cli,app,core,doctor,worker,control,planning,scheduler}/**"]
          deny:
            - { pkg: github.com/drover/drover/internal/scheduler$, desc: *layering }
        engine:
          files: ["**/internal/**", "!$test", "!**/internal/**/*test/**", "!**/internal/{cli,app,core,doctor,worker,control,planning,scheduler,engine}/**"]
          deny:
            - { pkg: github.com/drover/drover/internal/engine$, desc: *layering }
        step:
          files: ["**/internal/**", "!$test", "!**/internal/**/*test/**", "!**/internal/{cli,app,core,doctor,worker,control,planning,scheduler,engine,step}/**"]
          deny:
            - { pkg: github.com/drover/drover/internal/step$, desc: *layering }
        views:
          files: ["**/internal/**", "!$test", "!**/internal/**/*test/**", "!**/internal/{cli,app,core,doctor,worker,control,planning,scheduler,engine,step,metrics,term,web}/**"]
          deny:
            - { pkg: github.com/drover/drover/internal/metrics$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/term$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/web$, desc: *layering }
        report:
          files: ["**/internal/**", "!$test", "!**/internal/**/*test/**", "!**/internal/{cli,app,core,doctor,worker,control,planning,scheduler,engine,step,metrics,term,web,promptcontext,report}/**"]
          deny:
            - { pkg: github.com/drover/drover/internal/promptcontext$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/report$, desc: *layering }
        snapshot:
          files: ["**/internal/**", "!$test", "!**/internal/**/*test/**", "!**/internal/{cli,app,core,doctor,worker,control,planning,scheduler,engine,step,metrics,term,web,promptcontext,report,snapshot}/**"]
          deny:
            - { pkg: github.com/drover/drover/internal/snapshot$, desc: *layering }
        observe:
          files: ["**/internal/**", "!$test", "!**/internal/**/*test/**", "!**/internal/{cli,app,core,doctor,worker,control,planning,scheduler,engine,step,metrics,term,web,promptcontext,report,snapshot,basebranch,checks,commitmsg,jobrepo,observe,render,scan}/**"]
          deny:
            - { pkg: github.com/drover/drover/internal/basebranch$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/checks$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/commitmsg$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/jobrepo$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/observe$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/render$, desc: *layering }
            - { pkg: github.com/drover/drover/internal/scan$, desc: *layering }
        adapters:
          files:
            - "**/internal/**"
            - "!$test"
            - "!**/internal/{app,forge,agent,fake}/**"
          list-mode: lax
          allow:
          deny:
            - { pkg: github.com/drover/drover/internal/forge/, desc: only app knows a forge by name }
            - { pkg: github.com/drover/drover/internal/agent/, desc: only app knows an agent by name }
        translating:
          files:
            - "**/internal/{agent,forge}/**"
            - "!$test"
            - "!**/internal/**/*test/**"
            - "!**/internal/testenv/**"
          deny:
            - { pkg: github.com/drover/drover/internal/runner, desc: adapters only translate }
            - { pkg: github.com/drover/drover/internal/claim, desc: adapters only translate }
            - { pkg: github.com/drover/drover/internal/config, desc: adapters only translate }
            - { pkg: github.com/drover/drover/internal/git, desc: adapters only translate }
            - { pkg: github.com/drover/drover/internal/job, desc: adapters only translate }
            - { pkg: github.com/drover/drover/internal/store, desc: adapters only translate }
            - { pkg: github.com/drover/drover/internal/workspace, desc: adapters only translate }
        shipped:
          files:
            - "**/internal/**"
            - "**/cmd/**"
            - "!$test"
            - "!**/internal/**/*test/**"
            - "!**/internal/{fake,testenv}/**"
          deny:
            - { pkg: testing, desc: test helpers stay out of the binary }
            - { pkg: net/http/httptest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/testenv, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/fake, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/core/coretest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/agent/acp/geminitest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/agent/claude/claudetest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/agent/codex/codextest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/agent/internal/hosttest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/runner/runnertest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/fleet/fleettest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/forge/azure/azuretest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/forge/forgetest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/forge/gitea/giteatest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/forge/github/githubtest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/forge/gitlab/gitlabtest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/forge/local/localtest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/git/gittest, desc: test helpers stay out of the binary }
            - { pkg: github.com/drover/drover/internal/notify/notifytest, desc: test helpers stay out of the binary }
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local|Time\.Local)$
          msg: a pure package is told the time
        - pattern: ^(fmt\.(Print|Scan)(f|ln)?|print|println)$
          msg: a pure package does no I/O
  exclusions:
    presets:
      - std-error-handling
    rules:
      - { linters: [forbidigo], path-except: "internal/(board|codeowners|comment|conflict|convention|logexcerpt|guard|issue|job|lazyregexp|knowledge|markdown|partition|textutil|pricing|web/graph)/" }
      - { linters: [forbidigo], path: _test\.go }

formatters:
  enable:
    - gofmt
