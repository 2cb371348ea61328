CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
CREATE TABLE jobs (
    issue  INTEGER PRIMARY KEY,
    era    INTEGER NOT NULL,
    record TEXT NOT NULL
, updated INTEGER NOT NULL DEFAULT 0);
CREATE TABLE calls (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    job           INTEGER NOT NULL,
    issue         INTEGER NOT NULL,
    role          TEXT NOT NULL,
    started       INTEGER NOT NULL,
    ended         INTEGER NOT NULL DEFAULT 0,
    outcome       TEXT NOT NULL DEFAULT '',
    cost_usd      REAL NOT NULL DEFAULT 0,
    input_tokens  INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0
, action TEXT NOT NULL DEFAULT '');
CREATE TABLE replies (
    step  TEXT PRIMARY KEY,
    job   INTEGER NOT NULL,
    reply TEXT NOT NULL
);
CREATE TABLE events (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    at    INTEGER NOT NULL,
    job   INTEGER NOT NULL,
    level TEXT NOT NULL,
    text  TEXT NOT NULL
);
CREATE TABLE stops (
    issue INTEGER PRIMARY KEY
);
CREATE TABLE nudges (
    count INTEGER NOT NULL
);
CREATE TABLE base_checks (
    key     TEXT PRIMARY KEY,
    at      INTEGER NOT NULL,
    failure TEXT NOT NULL,
    log     TEXT NOT NULL
);
CREATE TABLE revision (
    count INTEGER NOT NULL
);
INSERT INTO goose_db_version VALUES (1, 0, 1, '2027-01-09 01:31:57');
INSERT INTO goose_db_version VALUES (2, 1, 1, '2027-01-09 01:31:57');
INSERT INTO goose_db_version VALUES (3, 2, 1, '2027-01-09 01:31:57');
INSERT INTO jobs VALUES (1, 2, '{"version":1,"tenure":"LLOTYBVPWVSBLAV572TFQFQCAT","rev":36,"updated":"2027-01-09T01:31:57.833606213Z","era":2,"issue":1,"title":"merged","started":"2027-01-09T01:31:57.32957606Z","members":[{"issue":1,"former":"ready"}],"tasks":[{"issue":1,"title":"merged","state":"finished","type":"feature","research":{},"tries":2,"begun":true,"pushed":true}],"attempt":1,"base":"main","branch":"drover/1-merged","start":"e57ba04b9e9780e911a4d8c7d1142df3da96e8e8","head":"0db776eca6c1897e3dd6bf53d001ff254d7b5e15","pushed":"0db776eca6c1897e3dd6bf53d001ff254d7b5e15","pushed_start":"e57ba04b9e9780e911a4d8c7d1142df3da96e8e8","marked":true,"collisions":{"compared":true},"guards":{"scanned":"0db776eca6c1897e3dd6bf53d001ff254d7b5e15","code":true},"checks":{"passed":"0db776eca6c1897e3dd6bf53d001ff254d7b5e15","commands":["test ! -e broken.txt"]},"review":{"approved":"0db776eca6c1897e3dd6bf53d001ff254d7b5e15","start":"e57ba04b9e9780e911a4d8c7d1142df3da96e8e8","tries":1,"rounds":1},"specialists":{"called":true,"over":true,"list":[{"role":"test-writer","reported":true,"tries":1},{"role":"security-auditor","reported":true,"tries":1}]},"pull":{"number":2,"url":"file://{{checkout}}/.drover/pulls/2.md","base":"main","closed":true,"shows":"0db776eca6c1 main true true 0 "},"outlook":{"commit":"0db776eca6c1897e3dd6bf53d001ff254d7b5e15","base_tip":"e57ba04b9e9780e911a4d8c7d1142df3da96e8e8","unproven":true,"ci":"absent"},"ci":{"commit":"0db776eca6c1897e3dd6bf53d001ff254d7b5e15","since":"2027-01-09T01:31:57.559483717Z"},"end":{"state":"merged","closed":true}}', 1799458317833);
INSERT INTO jobs VALUES (3, 2, '{"version":1,"tenure":"FUF23C6EWTZBA7KJ5NE34TDF2Z","rev":42,"updated":"2027-01-09T01:31:58.555488017Z","era":2,"issue":3,"title":"base-conflict","started":"2027-01-09T01:31:57.971938885Z","members":[{"issue":3,"former":"ready","shown":{"status":"in-progress","hold":"needs-human"}}],"tasks":[{"issue":3,"title":"base-conflict","state":"finished","type":"feature","research":{},"tries":2,"begun":true,"pushed":true}],"attempt":1,"base":"main","branch":"drover/3-base-conflict","start":"da1f5718c6a565ff9d692204456f6aed4d2d6654","head":"15aefa5de88d24019377d1ffcf8245153c0f14aa","pushed":"15aefa5de88d24019377d1ffcf8245153c0f14aa","pushed_start":"da1f5718c6a565ff9d692204456f6aed4d2d6654","marked":true,"collisions":{"compared":true},"guards":{"scanned":"15aefa5de88d24019377d1ffcf8245153c0f14aa","code":true},"checks":{"passed":"15aefa5de88d24019377d1ffcf8245153c0f14aa","commands":["test ! -e broken.txt"]},"review":{"approved":"15aefa5de88d24019377d1ffcf8245153c0f14aa","start":"da1f5718c6a565ff9d692204456f6aed4d2d6654","tries":1,"rounds":1,"fixes":1},"specialists":{"called":true,"over":true,"list":[{"role":"test-writer","reported":true,"tries":1},{"role":"security-auditor","reported":true,"tries":1}]},"repair":{"cause":"base","detail":"","conflicts":["price.txt"],"merges":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","work":{"tree":"1aa847352a9047bd2dc5e5c1eda9e55ab8aec3ff","on":"15aefa5de88d24019377d1ffcf8245153c0f14aa"},"summary":"Which price?","stuck":"the agent is blocked: Which price?"},"pull":{"number":4,"url":"file://{{checkout}}/.drover/pulls/4.md","base":"main","draft":true,"shows":"15aefa5de88d main false false 0 blocked"},"outlook":{"commit":"15aefa5de88d24019377d1ffcf8245153c0f14aa","base_tip":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","conflicts":true,"unproven":true,"ci":"absent","base_has_ci":true},"ci":{"commit":"15aefa5de88d24019377d1ffcf8245153c0f14aa","since":"2027-01-09T01:31:58.200560812Z"},"question":{"kind":"blocked","text":"the fixer cannot go on: the agent is blocked: Which price?","commit":"15aefa5de88d24019377d1ffcf8245153c0f14aa","notice":"3.1799458318495819323-question"}}', 1799458318555);
INSERT INTO jobs VALUES (5, 1, '{"version":1,"tenure":"HV56HY4RPBOMICQDHOPRK63DGP","rev":29,"updated":"2027-01-09T01:31:59.349641109Z","era":1,"issue":5,"title":"stacked","started":"2027-01-09T01:31:59.098053238Z","members":[{"issue":5,"former":"ready","shown":{"status":"in-review"}}],"tasks":[{"issue":5,"title":"stacked","state":"finished","type":"feature","research":{},"tries":2,"begun":true,"pushed":true}],"parent":{"issue":6,"pull":7,"branch":"drover/6-parent","root":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","files":["issue-6.txt"],"lines":1,"followed":"081c14474d25b21b9da17f1d0a9b1156311cb4a0"},"attempt":1,"base":"main","branch":"drover/5-stacked","start":"6a9d4217ca09740569f80edff7078ad6ad611e56","head":"081c14474d25b21b9da17f1d0a9b1156311cb4a0","pushed":"081c14474d25b21b9da17f1d0a9b1156311cb4a0","pushed_start":"6a9d4217ca09740569f80edff7078ad6ad611e56","marked":true,"collisions":{"compared":true},"guards":{"scanned":"081c14474d25b21b9da17f1d0a9b1156311cb4a0","code":true},"checks":{"passed":"081c14474d25b21b9da17f1d0a9b1156311cb4a0","commands":["test ! -e broken.txt"]},"review":{"approved":"081c14474d25b21b9da17f1d0a9b1156311cb4a0","start":"6a9d4217ca09740569f80edff7078ad6ad611e56","tries":1,"rounds":1},"specialists":{"called":true,"over":true,"list":[{"role":"test-writer","reported":true,"tries":1},{"role":"security-auditor","reported":true,"tries":1}]},"pull":{"number":8,"url":"file://{{checkout}}/.drover/pulls/8.md","base":"drover/6-parent","shows":"081c14474d25 drover/6-parent true true 0 ","labelled":true},"ci":{"commit":"081c14474d25b21b9da17f1d0a9b1156311cb4a0","since":"2027-01-09T01:31:59.345501587Z"}}', 1799458319349);
INSERT INTO jobs VALUES (6, 1, '{"version":1,"tenure":"R75JVCFHVWLUPX5QFSSQ5SAOLP","rev":27,"updated":"2027-01-09T01:31:58.986967989Z","era":1,"issue":6,"title":"Parent","started":"2027-01-09T01:31:58.700453106Z","members":[{"issue":6,"former":"ready","shown":{"status":"in-review"}}],"tasks":[{"issue":6,"title":"Parent","state":"finished","type":"feature","research":{},"tries":2,"begun":true,"pushed":true}],"attempt":1,"base":"main","branch":"drover/6-parent","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"6a9d4217ca09740569f80edff7078ad6ad611e56","pushed":"6a9d4217ca09740569f80edff7078ad6ad611e56","pushed_start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"collisions":{"compared":true},"guards":{"scanned":"6a9d4217ca09740569f80edff7078ad6ad611e56","code":true},"checks":{"passed":"6a9d4217ca09740569f80edff7078ad6ad611e56","commands":["test ! -e broken.txt"]},"review":{"approved":"6a9d4217ca09740569f80edff7078ad6ad611e56","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","tries":1,"rounds":1},"specialists":{"called":true,"over":true,"list":[{"role":"test-writer","reported":true,"tries":1},{"role":"security-auditor","reported":true,"tries":1}]},"pull":{"number":7,"url":"file://{{checkout}}/.drover/pulls/7.md","base":"main","shows":"6a9d4217ca09 main true true 0 ","labelled":true},"ci":{"commit":"6a9d4217ca09740569f80edff7078ad6ad611e56","since":"2027-01-09T01:31:58.982816715Z"}}', 1799458318986);
INSERT INTO jobs VALUES (9, 1, '{"version":1,"tenure":"AGALJPGU26CU3FNO3QIJNRYF3Y","rev":27,"updated":"2027-01-09T01:31:59.702547115Z","era":1,"issue":9,"title":"in-review","started":"2027-01-09T01:31:59.458771623Z","members":[{"issue":9,"former":"ready","shown":{"status":"in-review"}}],"tasks":[{"issue":9,"title":"in-review","state":"finished","type":"feature","research":{},"tries":2,"begun":true,"pushed":true}],"attempt":1,"base":"main","branch":"drover/9-in-review","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"3725d40c968c426b3c49b7cb23cb86b8b2a60308","pushed":"3725d40c968c426b3c49b7cb23cb86b8b2a60308","pushed_start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"collisions":{"compared":true},"guards":{"scanned":"3725d40c968c426b3c49b7cb23cb86b8b2a60308","code":true},"checks":{"passed":"3725d40c968c426b3c49b7cb23cb86b8b2a60308","commands":["test ! -e broken.txt"]},"review":{"approved":"3725d40c968c426b3c49b7cb23cb86b8b2a60308","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","tries":1,"rounds":1},"specialists":{"called":true,"over":true,"list":[{"role":"test-writer","reported":true,"tries":1},{"role":"security-auditor","reported":true,"tries":1}]},"pull":{"number":10,"url":"file://{{checkout}}/.drover/pulls/10.md","base":"main","shows":"3725d40c968c main true true 0 ","labelled":true},"ci":{"commit":"3725d40c968c426b3c49b7cb23cb86b8b2a60308","since":"2027-01-09T01:31:59.698548266Z"}}', 1799458319702);
INSERT INTO jobs VALUES (11, 1, '{"version":1,"tenure":"PQ7VRABKTEXEYQ64SZ2BVEGE66","rev":11,"updated":"2027-01-09T01:31:59.927156507Z","era":1,"issue":11,"title":"blocked-question","started":"2027-01-09T01:31:59.809375943Z","members":[{"issue":11,"former":"ready","shown":{"status":"in-progress","hold":"needs-human"}}],"tasks":[{"issue":11,"title":"blocked-question","state":"stuck","type":"feature","research":{},"tries":2,"reason":"the agent is blocked: Which currency?"}],"attempt":1,"base":"main","branch":"drover/11-blocked-question","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"question":{"kind":"blocked","text":"the agent is blocked: Which currency?","commit":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","notice":"11.1799458319904964851-question"}}', 1799458319927);
INSERT INTO jobs VALUES (12, 1, '{"version":1,"tenure":"JCNBVM4GDZ2K6CIFDD2X6ZZDM6","rev":49,"updated":"2027-01-09T01:32:00.473921974Z","era":1,"issue":12,"title":"review-question","started":"2027-01-09T01:32:00.033200523Z","members":[{"issue":12,"former":"ready","shown":{"status":"in-progress","hold":"needs-human"}}],"tasks":[{"issue":12,"title":"review-question","state":"finished","type":"feature","research":{},"tries":2,"begun":true,"pushed":true}],"attempt":1,"base":"main","branch":"drover/12-review-question","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"d539d565669584b4f7049f6c96513332bc0122a0","pushed":"d539d565669584b4f7049f6c96513332bc0122a0","pushed_start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"collisions":{"compared":true},"guards":{"scanned":"d539d565669584b4f7049f6c96513332bc0122a0","code":true},"checks":{"passed":"d539d565669584b4f7049f6c96513332bc0122a0","commands":["test ! -e broken.txt"]},"review":{"findings":[{"severity":"warning","file":"f","line":1,"message":"Too slow."}],"tries":3,"rounds":3,"raised":3,"fixes":2,"unclean":3},"pull":{"number":13,"url":"file://{{checkout}}/.drover/pulls/13.md","base":"main","draft":true,"shows":"d539d5656695 main false false 0 review"},"ci":{"commit":"d539d565669584b4f7049f6c96513332bc0122a0","since":"2027-01-09T01:32:00.452620942Z"},"question":{"kind":"review","text":"3 reviews in a row found fault. The last one says:\n- warning, `f:1`: Too slow.","commit":"d539d565669584b4f7049f6c96513332bc0122a0","notice":"12.1799458320429368223-question"}}', 1799458320473);
INSERT INTO jobs VALUES (14, 1, '{"version":1,"tenure":"G34R3TLZOFRVHBRAUXJQFYUQJM","rev":25,"updated":"2027-01-09T01:32:00.818072502Z","era":1,"issue":14,"title":"guard-question","started":"2027-01-09T01:32:00.589253196Z","members":[{"issue":14,"former":"ready","shown":{"status":"in-progress","hold":"needs-human"}}],"tasks":[{"issue":14,"title":"guard-question","state":"finished","type":"feature","research":{},"tries":2,"begun":true,"pushed":true}],"attempt":1,"base":"main","branch":"drover/14-guard-question","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"af56c2b78097767bdebd3938b5e5305cc943fad8","pushed":"af56c2b78097767bdebd3938b5e5305cc943fad8","pushed_start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"collisions":{"compared":true},"guards":{"scanned":"af56c2b78097767bdebd3938b5e5305cc943fad8","hits":[{"kind":"deletion","path":"README.md","content":"was 100755 310f3980a081a8b4db0c21b53c3994c75fb2e367"}]},"checks":{"passed":"af56c2b78097767bdebd3938b5e5305cc943fad8","commands":["test ! -e broken.txt"]},"review":{"approved":"af56c2b78097767bdebd3938b5e5305cc943fad8","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","tries":1,"rounds":1},"specialists":{"called":true,"over":true},"pull":{"number":15,"url":"file://{{checkout}}/.drover/pulls/15.md","base":"main","draft":true,"shows":"af56c2b78097 main false false 0 guard"},"ci":{"commit":"af56c2b78097767bdebd3938b5e5305cc943fad8","since":"2027-01-09T01:32:00.800017126Z"},"question":{"kind":"guard","text":"the change needs a person''s approval:\n- `README.md`: a deleted file","commit":"af56c2b78097767bdebd3938b5e5305cc943fad8","notice":"14.1799458320776172673-question"}}', 1799458320818);
INSERT INTO jobs VALUES (16, 1, '{"version":1,"tenure":"VAE442GWRXW5ZZL3NFUDTRC2NO","rev":24,"updated":"2027-01-09T01:32:01.149256356Z","era":1,"issue":16,"title":"budget-question","started":"2027-01-09T01:32:00.923490775Z","members":[{"issue":16,"former":"ready","shown":{"status":"in-progress","hold":"needs-human"}}],"tasks":[{"issue":16,"title":"budget-question","state":"finished","type":"feature","research":{},"tries":2,"begun":true,"pushed":true}],"limit_usd":1,"attempt":1,"spend":{"usd":1.5},"base":"main","branch":"drover/16-budget-question","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"ba4d2c7b01db32b168f35cd399bdb4bf69f14ada","pushed":"ba4d2c7b01db32b168f35cd399bdb4bf69f14ada","pushed_start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"collisions":{"compared":true},"guards":{"scanned":"ba4d2c7b01db32b168f35cd399bdb4bf69f14ada","code":true},"checks":{"passed":"ba4d2c7b01db32b168f35cd399bdb4bf69f14ada","commands":["test ! -e broken.txt"]},"pull":{"number":17,"url":"file://{{checkout}}/.drover/pulls/17.md","base":"main","draft":true,"shows":"ba4d2c7b01db main false false 0 budget"},"ci":{"commit":"ba4d2c7b01db32b168f35cd399bdb4bf69f14ada","since":"2027-01-09T01:32:01.1293828Z"},"question":{"kind":"budget","text":"the job has spent $1.50 of its $1.00, and is not finished","commit":"ba4d2c7b01db32b168f35cd399bdb4bf69f14ada","notice":"16.1799458321103069818-question"}}', 1799458321149);
INSERT INTO jobs VALUES (18, 1, '{"version":1,"tenure":"6AE5Y7MMOOVX32JO3S3MN5UFMM","rev":25,"updated":"2027-01-09T01:32:01.491670026Z","era":1,"issue":18,"title":"check-repair","started":"2027-01-09T01:32:01.25837659Z","members":[{"issue":18,"former":"ready","shown":{"status":"in-progress","hold":"needs-human"}}],"tasks":[{"issue":18,"title":"check-repair","state":"finished","type":"feature","research":{},"tries":2,"begun":true,"pushed":true}],"attempt":1,"base":"main","branch":"drover/18-check-repair","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"458c23d3a253b65bac0fd33839a7e5f574250426","pushed":"458c23d3a253b65bac0fd33839a7e5f574250426","pushed_start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"collisions":{"compared":true},"guards":{"scanned":"458c23d3a253b65bac0fd33839a7e5f574250426","code":true},"checks":{"failures":1},"review":{"fixes":1},"repair":{"cause":"checks","detail":"$ test ! -e broken.txt\n\n[exit status 1]\n","summary":"May I remove broken.txt?","stuck":"the agent is blocked: May I remove broken.txt?"},"pull":{"number":19,"url":"file://{{checkout}}/.drover/pulls/19.md","base":"main","draft":true,"shows":"458c23d3a253 main false false 0 blocked"},"ci":{"commit":"458c23d3a253b65bac0fd33839a7e5f574250426","since":"2027-01-09T01:32:01.472591672Z"},"question":{"kind":"blocked","text":"the fixer cannot go on: the agent is blocked: May I remove broken.txt?","commit":"458c23d3a253b65bac0fd33839a7e5f574250426","notice":"18.1799458321448625151-question"}}', 1799458321491);
INSERT INTO jobs VALUES (20, 1, '{"version":1,"tenure":"XLXELRK2ZY4FOPR23BRLPNPLNE","rev":19,"updated":"2027-01-09T01:32:01.805978697Z","era":1,"issue":20,"title":"paused","started":"2027-01-09T01:32:01.612764345Z","members":[{"issue":20,"former":"ready","shown":{"status":"in-progress"}}],"tasks":[{"issue":20,"title":"paused","state":"finished","type":"feature","research":{},"tries":2,"begun":true,"pushed":true}],"attempt":1,"base":"main","branch":"drover/20-paused","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"5365395f86967035f1cf6a737e2b0aa4bd0ef379","pushed":"5365395f86967035f1cf6a737e2b0aa4bd0ef379","pushed_start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"collisions":{"compared":true},"guards":{"scanned":"5365395f86967035f1cf6a737e2b0aa4bd0ef379","code":true},"checks":{"passed":"5365395f86967035f1cf6a737e2b0aa4bd0ef379","commands":["test ! -e broken.txt"]},"review":{"tries":1},"ci":{"commit":"5365395f86967035f1cf6a737e2b0aa4bd0ef379","since":"2027-01-09T01:32:01.798283958Z"},"halt":{"state":"paused","cause":"the agent has reached its usage limit","routine":true,"until":"2027-01-09T03:32:01.805978697Z"}}', 1799458321805);
INSERT INTO jobs VALUES (21, 1, '{"version":1,"tenure":"J6R7UKVJ74EGY44A2KXEDRZFEH","rev":19,"updated":"2027-01-09T01:32:02.099376957Z","era":1,"issue":21,"title":"failed-with-work","started":"2027-01-09T01:32:01.913196164Z","members":[{"issue":21,"former":"ready","shown":{"status":"in-progress","hold":"needs-human"}}],"tasks":[{"issue":21,"title":"failed-with-work","state":"failed","type":"feature","research":{},"tries":2,"begun":true,"reason":"the agent failed (exit status 1): internal error"}],"attempt":1,"base":"main","branch":"drover/21-failed-with-work","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"79711b28b625e544b4324b24a249b2c5bf852e2d","pushed":"79711b28b625e544b4324b24a249b2c5bf852e2d","pushed_start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"guards":{"scanned":"79711b28b625e544b4324b24a249b2c5bf852e2d","code":true},"pull":{"number":22,"url":"file://{{checkout}}/.drover/pulls/22.md","base":"main","draft":true,"shows":"79711b28b625 main false false 0 "},"ci":{"commit":"79711b28b625e544b4324b24a249b2c5bf852e2d","since":"2027-01-09T01:32:02.078297731Z"},"halt":{"state":"failed","cause":"the agent failed (exit status 1): internal error"}}', 1799458322099);
INSERT INTO jobs VALUES (23, 1, '{"version":1,"tenure":"Y6HT7BIWD2WZ567MPPK7FSLGSR","rev":9,"updated":"2027-01-09T01:32:02.304501232Z","era":1,"issue":23,"title":"failed-without-work","started":"2027-01-09T01:32:02.20985597Z","members":[{"issue":23,"former":"ready","shown":{"status":"ready"}}],"tasks":[{"issue":23,"title":"failed-without-work","state":"failed","type":"feature","research":{},"tries":2,"reason":"the agent failed (exit status 1): cannot start"}],"attempt":1,"failures":1,"base":"main","branch":"drover/23-failed-without-work","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"end":{"state":"failed","cause":"the agent failed (exit status 1): cannot start","retry_at":"2027-01-09T01:42:02.303098763Z"}}', 1799458322304);
INSERT INTO jobs VALUES (24, 1, '{"version":1,"tenure":"7HFP3LQOGXYYJKTW3MVGWXXLDU","rev":8,"updated":"2027-01-09T01:32:02.615686225Z","era":1,"issue":24,"title":"stopped","started":"2027-01-09T01:32:02.418688218Z","members":[{"issue":24,"former":"ready","shown":{"status":"in-progress"}}],"tasks":[{"issue":24,"title":"stopped","type":"feature","research":{},"tries":2,"work":{"tree":"dbcf9d914fc503a558377fa7214c012249bf727d","on":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c"}}],"attempt":1,"base":"main","branch":"drover/24-stopped","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"halt":{"state":"stopped","cause":"it was interrupted"}}', 1799458322615);
INSERT INTO jobs VALUES (25, 3, '{"version":1,"tenure":"OQIPWPHX4XIJHMTHNO2ITLY2LJ","rev":15,"updated":"2027-01-09T01:32:03.040522961Z","era":3,"issue":25,"title":"abandoned","started":"2027-01-09T01:32:02.727134927Z","members":[{"issue":25,"former":"ready"}],"tasks":[{"issue":25,"title":"abandoned","state":"stuck","type":"feature","research":{},"tries":2,"reason":"the agent is blocked: Which currency?"}],"attempt":1,"base":"main","branch":"drover/25-abandoned","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"end":{"state":"abandoned","cause":"a person abandoned it"}}', 1799458323040);
INSERT INTO jobs VALUES (26, 3, '{"version":1,"tenure":"L5O6OXPUE5DCSIKZJHFTXO4CBS","rev":13,"updated":"2027-01-09T01:32:03.464149517Z","era":3,"issue":26,"title":"done","started":"2027-01-09T01:32:03.163913925Z","members":[{"issue":26,"former":"ready","shown":{"status":"ready"}}],"tasks":[{"issue":26,"title":"done","type":"feature","answers":["The maintainers turned the cut down. Do all of it as one change."]}],"cut":{"why":"A maintainer asks.","only":true,"stage":"settled","parts":[{"slice":"cart API","benefit":"ships alone"},{"slice":"cart page","depends_on":[1]},{"slice":"export","depends_on":[1]}],"summary":"Three slices.","tries":1,"outcome":"The maintainers turned the cut down."},"attempt":1,"base":"main","branch":"drover/26-done","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"end":{"state":"done","cause":"The maintainers turned the cut down.","closed":true}}', 1799458323464);
INSERT INTO jobs VALUES (27, 1, '{"version":1,"tenure":"DUJNN6HCAAEZ3ILYV6SQTL7THK","rev":23,"updated":"2027-01-09T01:32:03.800583254Z","era":1,"issue":27,"title":"epic","started":"2027-01-09T01:32:03.561640265Z","members":[{"issue":27,"former":"ready","shown":{"status":"in-progress","hold":"needs-human"}},{"issue":28,"shown":{"status":"in-progress"}},{"issue":29,"shown":{"status":"in-progress"}}],"tasks":[{"issue":28,"title":"Finished task","within":27,"state":"finished","type":"feature","tries":1,"begun":true,"pushed":true},{"issue":29,"title":"Blocked task","within":27,"state":"stuck","type":"feature","tries":1,"reason":"the agent is blocked: Which currency?"}],"epic":{"under":[28,29],"type":"feature","research":{},"tries":1},"attempt":1,"base":"main","branch":"drover/27-epic","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"ac354bb63c1e00ef5d8011ec023170d722202aa3","pushed":"ac354bb63c1e00ef5d8011ec023170d722202aa3","pushed_start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"guards":{"scanned":"ac354bb63c1e00ef5d8011ec023170d722202aa3","code":true},"pull":{"number":30,"url":"file://{{checkout}}/.drover/pulls/30.md","base":"main","draft":true,"shows":"ac354bb63c1e main false false 0 blocked"},"ci":{"commit":"ac354bb63c1e00ef5d8011ec023170d722202aa3","since":"2027-01-09T01:32:03.775365087Z"},"question":{"kind":"blocked","text":"#29: the agent is blocked: Which currency?","commit":"ac354bb63c1e00ef5d8011ec023170d722202aa3","notice":"27.1799458323724859678-question"}}', 1799458323800);
INSERT INTO jobs VALUES (31, 1, '{"version":1,"tenure":"BDZD3NYGWZNJRMHXRNBJW3HNYF","rev":9,"updated":"2027-01-09T01:32:04.062185783Z","era":1,"issue":31,"title":"plan","started":"2027-01-09T01:32:03.932568995Z","members":[{"issue":31,"shown":{"hold":"needs-human"}}],"plan":{"opens":true,"standing":{"next":1,"digest":"cbd37cb65063d8c7","waits":"part 1 is next: slice A"}},"cut":{"why":"Part 1 is about to be opened.","of":"cbd37cb65063d8c7","stage":"proposed","parts":[{"slice":"cart API","benefit":"ships alone"},{"slice":"cart page","depends_on":[1]},{"slice":"export","depends_on":[1]}],"summary":"Three slices.","tries":1},"attempt":1,"base":"main","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","marked":true,"question":{"kind":"partition","text":"the planner proposes to change the plan. Parts that have been opened stay as they are, and others that it leaves out are dropped:\n\n| Part | Slice | Merges independently of | Depends on | What the cut buys |\n| --- | --- | --- | --- | --- |\n| 1 | cart API | Part 2, Part 3 | — | ships alone |\n| 2 | cart page | Part 3 | Part 1 | — |\n| 3 | export | Part 2 | Part 1 | — |\n\nDependency shape: DAG\n\nThree slices.","commit":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","notice":"31.1799458324034786551-question"}}', 1799458324062);
INSERT INTO jobs VALUES (32, 1, '{"version":1,"tenure":"5GZOEIC25KCUR5EKU3B3BJSCIN","rev":9,"updated":"2027-01-09T01:32:04.274587234Z","era":1,"issue":32,"title":"comment-not-recorded","started":"2027-01-09T01:32:04.183662238Z","members":[{"issue":32,"former":"ready","shown":{"status":"?","hold":"needs-human"}}],"tasks":[{"issue":32,"title":"comment-not-recorded","state":"stuck","type":"feature","research":{},"tries":2,"reason":"the agent is blocked: Which currency?"}],"attempt":1,"base":"main","branch":"drover/32-comment-not-recorded","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","running":[{"kind":"label","commit":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","tasks":[32]},{"kind":"comment","commit":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c"}],"marked":true,"notices":[{"kind":"question","issue":32,"id":"32.1799458324274069781-question"}],"question":{"kind":"blocked","text":"the agent is blocked: Which currency?","commit":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","notice":"32.1799458324274069781-question"}}', 1799458324274);
INSERT INTO jobs VALUES (33, 1, '{"version":1,"tenure":"6G4BJKQD2QCNNN7EI2MSWKIBG2","rev":6,"updated":"2027-01-09T01:32:04.445919525Z","era":1,"issue":33,"title":"whole-reply","started":"2027-01-09T01:32:04.378069057Z","members":[{"issue":33,"former":"ready","shown":{"status":"in-progress"}}],"tasks":[{"issue":33,"title":"whole-reply","type":"feature","research":{},"tries":1}],"attempt":1,"base":"main","branch":"drover/33-whole-reply","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","running":[{"kind":"implement","task":33,"commit":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","try":1}],"marked":true}', 1799458324445);
INSERT INTO jobs VALUES (34, 1, '{"version":1,"tenure":"2KEKAMH6BLYNJZBEW6QLV7ORCI","rev":17,"updated":"2027-01-09T01:32:04.765515119Z","era":1,"issue":34,"title":"killed-in-review","started":"2027-01-09T01:32:04.589094297Z","members":[{"issue":34,"former":"ready","shown":{"status":"in-progress"}}],"tasks":[{"issue":34,"title":"killed-in-review","state":"finished","type":"feature","research":{},"tries":2,"begun":true,"pushed":true}],"attempt":1,"base":"main","branch":"drover/34-killed-in-review","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"ac1d55bc8c5c6d6a4c4d15020fc296e66cd3c72f","pushed":"ac1d55bc8c5c6d6a4c4d15020fc296e66cd3c72f","pushed_start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","running":[{"kind":"compare","commit":"ac1d55bc8c5c6d6a4c4d15020fc296e66cd3c72f"},{"kind":"review","commit":"ac1d55bc8c5c6d6a4c4d15020fc296e66cd3c72f"}],"marked":true,"guards":{"scanned":"ac1d55bc8c5c6d6a4c4d15020fc296e66cd3c72f","code":true},"checks":{"passed":"ac1d55bc8c5c6d6a4c4d15020fc296e66cd3c72f","commands":["test ! -e broken.txt"]},"ci":{"commit":"ac1d55bc8c5c6d6a4c4d15020fc296e66cd3c72f","since":"2027-01-09T01:32:04.765515119Z"}}', 1799458324765);
INSERT INTO jobs VALUES (35, 1, '{"version":1,"tenure":"CJ6WRPEVLD2LNZO4HORCNXAFDE","rev":6,"updated":"2027-01-09T01:32:04.931462011Z","era":1,"issue":35,"title":"unsaved-edits","started":"2027-01-09T01:32:04.869837067Z","members":[{"issue":35,"former":"ready","shown":{"status":"in-progress"}}],"tasks":[{"issue":35,"title":"unsaved-edits","type":"feature","research":{},"tries":1}],"attempt":1,"base":"main","branch":"drover/35-unsaved-edits","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","running":[{"kind":"implement","task":35,"commit":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","try":1}],"marked":true}', 1799458324931);
INSERT INTO jobs VALUES (36, 1, '{"version":1,"tenure":"OKGP5P7NNNK6RE3QARJHTFH4AQ","rev":6,"updated":"2027-01-09T01:32:05.146721551Z","era":1,"issue":36,"title":"reply-without-work","started":"2027-01-09T01:32:05.074323526Z","members":[{"issue":36,"former":"ready","shown":{"status":"in-progress"}}],"tasks":[{"issue":36,"title":"reply-without-work","type":"feature","research":{},"tries":1}],"attempt":1,"base":"main","branch":"drover/36-reply-without-work","start":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","head":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","running":[{"kind":"implement","task":36,"commit":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c","try":1}],"marked":true}', 1799458325146);
INSERT INTO calls VALUES (1, 0, 0, 'checks', 1799458317351, 1799458317384, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (2, 1, 1, 'researcher', 1799458317352, 1799458317391, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (3, 1, 1, 'implementer', 1799458317393, 1799458317426, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (4, 1, 1, 'checks', 1799458317436, 1799458317461, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (5, 1, 1, 'reviewer', 1799458317466, 1799458317498, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (6, 1, 1, 'security-auditor', 1799458317500, 1799458317532, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (7, 1, 1, 'test-writer', 1799458317500, 1799458317537, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (8, 0, 0, 'checks', 1799458317993, 1799458318028, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (9, 3, 3, 'researcher', 1799458317996, 1799458318030, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (10, 3, 3, 'implementer', 1799458318032, 1799458318067, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (11, 3, 3, 'checks', 1799458318077, 1799458318102, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (12, 3, 3, 'reviewer', 1799458318108, 1799458318140, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (13, 3, 3, 'test-writer', 1799458318142, 1799458318175, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (14, 3, 3, 'security-auditor', 1799458318142, 1799458318179, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (15, 3, 3, 'fixer', 1799458318413, 1799458318472, 'blocked', 0.0, 0, 0, '');
INSERT INTO calls VALUES (16, 0, 0, 'checks', 1799458318725, 1799458318771, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (17, 6, 6, 'researcher', 1799458318731, 1799458318776, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (18, 6, 6, 'implementer', 1799458318778, 1799458318820, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (19, 6, 6, 'checks', 1799458318833, 1799458318881, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (20, 6, 6, 'reviewer', 1799458318886, 1799458318917, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (21, 6, 6, 'test-writer', 1799458318919, 1799458318961, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (22, 6, 6, 'security-auditor', 1799458318920, 1799458318955, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (23, 5, 5, 'researcher', 1799458319123, 1799458319157, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (24, 5, 5, 'implementer', 1799458319159, 1799458319195, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (25, 5, 5, 'checks', 1799458319217, 1799458319253, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (26, 5, 5, 'reviewer', 1799458319257, 1799458319285, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (27, 5, 5, 'security-auditor', 1799458319286, 1799458319319, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (28, 5, 5, 'test-writer', 1799458319287, 1799458319322, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (29, 9, 9, 'researcher', 1799458319485, 1799458319519, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (30, 9, 9, 'implementer', 1799458319521, 1799458319557, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (31, 9, 9, 'checks', 1799458319569, 1799458319599, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (32, 9, 9, 'reviewer', 1799458319605, 1799458319642, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (33, 9, 9, 'test-writer', 1799458319644, 1799458319676, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (34, 9, 9, 'security-auditor', 1799458319644, 1799458319671, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (35, 11, 11, 'researcher', 1799458319834, 1799458319868, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (36, 11, 11, 'implementer', 1799458319869, 1799458319904, 'blocked', 0.0, 0, 0, '');
INSERT INTO calls VALUES (37, 12, 12, 'researcher', 1799458320061, 1799458320092, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (38, 12, 12, 'implementer', 1799458320094, 1799458320129, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (39, 12, 12, 'checks', 1799458320139, 1799458320165, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (40, 12, 12, 'reviewer', 1799458320169, 1799458320208, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (41, 12, 12, 'fixer', 1799458320210, 1799458320245, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (42, 12, 12, 'checks', 1799458320255, 1799458320282, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (43, 12, 12, 'reviewer', 1799458320286, 1799458320317, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (44, 12, 12, 'fixer', 1799458320319, 1799458320356, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (45, 12, 12, 'checks', 1799458320366, 1799458320392, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (46, 12, 12, 'reviewer', 1799458320396, 1799458320428, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (47, 14, 14, 'researcher', 1799458320616, 1799458320651, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (48, 14, 14, 'implementer', 1799458320653, 1799458320691, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (49, 14, 14, 'checks', 1799458320701, 1799458320727, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (50, 14, 14, 'reviewer', 1799458320733, 1799458320775, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (51, 16, 16, 'researcher', 1799458320950, 1799458320984, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (52, 16, 16, 'implementer', 1799458320985, 1799458321023, 'done', 1.5, 0, 0, '');
INSERT INTO calls VALUES (53, 16, 16, 'checks', 1799458321036, 1799458321069, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (54, 18, 18, 'researcher', 1799458321285, 1799458321318, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (55, 18, 18, 'implementer', 1799458321320, 1799458321355, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (56, 18, 18, 'checks', 1799458321367, 1799458321397, '`test ! -e broken.txt` failed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (57, 18, 18, 'fixer', 1799458321402, 1799458321447, 'blocked', 0.0, 0, 0, '');
INSERT INTO calls VALUES (58, 20, 20, 'researcher', 1799458321640, 1799458321675, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (59, 20, 20, 'implementer', 1799458321676, 1799458321712, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (60, 20, 20, 'checks', 1799458321724, 1799458321754, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (61, 20, 20, 'reviewer', 1799458321759, 1799458321804, 'paused: usage_limit', 0.0, 0, 0, '');
INSERT INTO calls VALUES (62, 21, 21, 'researcher', 1799458321939, 1799458321970, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (63, 21, 21, 'implementer', 1799458321971, 1799458322006, 'failed: the agent failed (exit status 1): internal error', 0.0, 0, 0, '');
INSERT INTO calls VALUES (64, 23, 23, 'researcher', 1799458322237, 1799458322270, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (65, 23, 23, 'implementer', 1799458322271, 1799458322302, 'failed: the agent failed (exit status 1): cannot start', 0.0, 0, 0, '');
INSERT INTO calls VALUES (66, 24, 24, 'researcher', 1799458322535, 1799458322571, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (67, 24, 24, 'implementer', 1799458322572, 1799458322614, 'interrupted', 0.0, 0, 0, '');
INSERT INTO calls VALUES (68, 25, 25, 'researcher', 1799458322755, 1799458322789, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (69, 25, 25, 'implementer', 1799458322790, 1799458322821, 'blocked', 0.0, 0, 0, '');
INSERT INTO calls VALUES (70, 26, 26, 'planner', 1799458323196, 1799458323237, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (71, 27, 27, 'researcher', 1799458323596, 1799458323630, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (72, 27, 28, 'implementer', 1799458323632, 1799458323675, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (73, 27, 29, 'implementer', 1799458323632, 1799458323671, 'blocked', 0.0, 0, 0, '');
INSERT INTO calls VALUES (74, 31, 31, 'planner', 1799458323997, 1799458324033, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (75, 32, 32, 'researcher', 1799458324209, 1799458324241, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (76, 32, 32, 'implementer', 1799458324243, 1799458324273, 'blocked', 0.0, 0, 0, '');
INSERT INTO calls VALUES (77, 33, 33, 'researcher', 1799458324408, 1799458324445, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (78, 33, 33, 'implementer', 1799458324446, 1799458324485, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (79, 34, 34, 'researcher', 1799458324616, 1799458324649, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (80, 34, 34, 'implementer', 1799458324650, 1799458324685, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (81, 34, 34, 'checks', 1799458324696, 1799458324724, 'passed', 0.0, 0, 0, '');
INSERT INTO calls VALUES (82, 34, 34, 'reviewer', 1799458324728, 0, '', 0.0, 0, 0, '');
INSERT INTO calls VALUES (83, 35, 35, 'researcher', 1799458324897, 1799458324930, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (84, 35, 35, 'implementer', 1799458324932, 0, '', 0.0, 0, 0, '');
INSERT INTO calls VALUES (85, 36, 36, 'researcher', 1799458325106, 1799458325145, 'done', 0.0, 0, 0, '');
INSERT INTO calls VALUES (86, 36, 36, 'implementer', 1799458325148, 0, '', 0.0, 0, 0, '');
INSERT INTO replies VALUES ('32.1.1799458324183-research-32.0', 32, '{"Result":{"status":"done"},"Whole":true,"Work":{"tree":"","on":""}}');
INSERT INTO replies VALUES ('32.1.1799458324183-implement-32.1', 32, '{"Result":{"status":"blocked","summary":"Which currency?"},"Whole":true,"Work":{"tree":"","on":""}}');
INSERT INTO replies VALUES ('33.1.1799458324378-research-33.0', 33, '{"Result":{"status":"done"},"Whole":true,"Work":{"tree":"","on":""}}');
INSERT INTO replies VALUES ('33.1.1799458324378-implement-33.1', 33, '{"Result":{"status":"done"},"Whole":true,"Work":{"tree":"fc0781ab03927b0efab4754cc2b44fdc864caa86","on":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c"}}');
INSERT INTO replies VALUES ('34.1.1799458324589-research-34.0', 34, '{"Result":{"status":"done"},"Whole":true,"Work":{"tree":"","on":""}}');
INSERT INTO replies VALUES ('34.1.1799458324589-implement-34.1', 34, '{"Result":{"status":"done"},"Whole":true,"Work":{"tree":"edb04ed98db5ad206ce9ae5ae53939db11777bd8","on":"e6b4fee894b2aaab9db3f491ab2bcd5f67639c1c"}}');
INSERT INTO replies VALUES ('35.1.1799458324869-research-35.0', 35, '{"Result":{"status":"done"},"Whole":true,"Work":{"tree":"","on":""}}');
INSERT INTO replies VALUES ('36.1.1799458325074-research-36.0', 36, '{"Result":{"status":"done"},"Whole":true,"Work":{"tree":"","on":""}}');
INSERT INTO replies VALUES ('36.1.1799458325074-implement-36.1', 36, '{"Result":{"status":"done"},"Whole":false,"Work":{"tree":"","on":""}}');
INSERT INTO events VALUES (1, 1799458317348, 1, 'info', 'working on "merged" in drover/1-merged');
INSERT INTO events VALUES (2, 1799458317352, 1, 'routine', 'researcher started');
INSERT INTO events VALUES (3, 1799458317392, 1, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (4, 1799458317392, 1, 'routine', 'implementer started');
INSERT INTO events VALUES (5, 1799458317426, 1, 'routine', 'implementer done (0.0s, $0.00)');
INSERT INTO events VALUES (6, 1799458317461, 1, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (7, 1799458317465, 1, 'routine', 'reviewer started');
INSERT INTO events VALUES (8, 1799458317498, 1, 'routine', 'reviewer done (0.0s, $0.00)');
INSERT INTO events VALUES (9, 1799458317499, 1, 'routine', 'security-auditor started');
INSERT INTO events VALUES (10, 1799458317499, 1, 'routine', 'test-writer started');
INSERT INTO events VALUES (11, 1799458317533, 1, 'routine', 'security-auditor done (0.0s, $0.00)');
INSERT INTO events VALUES (12, 1799458317537, 1, 'routine', 'test-writer done (0.0s, $0.00)');
INSERT INTO events VALUES (13, 1799458317559, 1, 'routine', 'pull request file://{{checkout}}/.drover/pulls/2.md');
INSERT INTO events VALUES (14, 1799458317583, 1, 'info', 'in review: file://{{checkout}}/.drover/pulls/2.md');
INSERT INTO events VALUES (15, 1799458317839, 1, 'info', 'merged: file://{{checkout}}/.drover/pulls/2.md');
INSERT INTO events VALUES (16, 1799458317990, 3, 'info', 'working on "base-conflict" in drover/3-base-conflict');
INSERT INTO events VALUES (17, 1799458317996, 3, 'routine', 'researcher started');
INSERT INTO events VALUES (18, 1799458318031, 3, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (19, 1799458318032, 3, 'routine', 'implementer started');
INSERT INTO events VALUES (20, 1799458318067, 3, 'routine', 'implementer done (0.0s, $0.00)');
INSERT INTO events VALUES (21, 1799458318102, 3, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (22, 1799458318108, 3, 'routine', 'reviewer started');
INSERT INTO events VALUES (23, 1799458318141, 3, 'routine', 'reviewer done (0.0s, $0.00)');
INSERT INTO events VALUES (24, 1799458318141, 3, 'routine', 'test-writer started');
INSERT INTO events VALUES (25, 1799458318141, 3, 'routine', 'security-auditor started');
INSERT INTO events VALUES (26, 1799458318175, 3, 'routine', 'test-writer done (0.0s, $0.00)');
INSERT INTO events VALUES (27, 1799458318179, 3, 'routine', 'security-auditor done (0.0s, $0.00)');
INSERT INTO events VALUES (28, 1799458318200, 3, 'routine', 'pull request file://{{checkout}}/.drover/pulls/4.md');
INSERT INTO events VALUES (29, 1799458318223, 3, 'info', 'in review: file://{{checkout}}/.drover/pulls/4.md');
INSERT INTO events VALUES (30, 1799458318405, 3, 'info', 'the branch conflicts with main in price.txt');
INSERT INTO events VALUES (31, 1799458318413, 3, 'routine', 'fixer started');
INSERT INTO events VALUES (32, 1799458318495, 3, 'routine', 'fixer blocked (0.1s, $0.00)');
INSERT INTO events VALUES (33, 1799458318497, 3, 'routine', 'draft pull request file://{{checkout}}/.drover/pulls/4.md');
INSERT INTO events VALUES (34, 1799458318542, 3, 'routine', 'draft pull request file://{{checkout}}/.drover/pulls/4.md');
INSERT INTO events VALUES (35, 1799458318575, 3, 'info', 'waiting for an answer (blocked): the fixer cannot go on: the agent is blocked: Which price?
Answer with `drover answer 3 retry|skip|manual|abandon`.');
INSERT INTO events VALUES (36, 1799458318721, 6, 'info', 'working on "Parent" in drover/6-parent');
INSERT INTO events VALUES (37, 1799458318731, 6, 'routine', 'researcher started');
INSERT INTO events VALUES (38, 1799458318776, 6, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (39, 1799458318777, 6, 'routine', 'implementer started');
INSERT INTO events VALUES (40, 1799458318821, 6, 'routine', 'implementer done (0.0s, $0.00)');
INSERT INTO events VALUES (41, 1799458318882, 6, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (42, 1799458318886, 6, 'routine', 'reviewer started');
INSERT INTO events VALUES (43, 1799458318918, 6, 'routine', 'reviewer done (0.0s, $0.00)');
INSERT INTO events VALUES (44, 1799458318919, 6, 'routine', 'test-writer started');
INSERT INTO events VALUES (45, 1799458318919, 6, 'routine', 'security-auditor started');
INSERT INTO events VALUES (46, 1799458318955, 6, 'routine', 'security-auditor done (0.0s, $0.00)');
INSERT INTO events VALUES (47, 1799458318961, 6, 'routine', 'test-writer done (0.0s, $0.00)');
INSERT INTO events VALUES (48, 1799458318982, 6, 'routine', 'pull request file://{{checkout}}/.drover/pulls/7.md');
INSERT INTO events VALUES (49, 1799458319006, 6, 'info', 'in review: file://{{checkout}}/.drover/pulls/7.md');
INSERT INTO events VALUES (50, 1799458319116, 5, 'info', 'working on "stacked" in drover/5-stacked');
INSERT INTO events VALUES (51, 1799458319123, 5, 'routine', 'researcher started');
INSERT INTO events VALUES (52, 1799458319158, 5, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (53, 1799458319159, 5, 'routine', 'implementer started');
INSERT INTO events VALUES (54, 1799458319195, 5, 'routine', 'implementer done (0.0s, $0.00)');
INSERT INTO events VALUES (55, 1799458319253, 5, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (56, 1799458319256, 5, 'routine', 'reviewer started');
INSERT INTO events VALUES (57, 1799458319285, 5, 'routine', 'reviewer done (0.0s, $0.00)');
INSERT INTO events VALUES (58, 1799458319286, 5, 'routine', 'security-auditor started');
INSERT INTO events VALUES (59, 1799458319287, 5, 'routine', 'test-writer started');
INSERT INTO events VALUES (60, 1799458319319, 5, 'routine', 'security-auditor done (0.0s, $0.00)');
INSERT INTO events VALUES (61, 1799458319323, 5, 'routine', 'test-writer done (0.0s, $0.00)');
INSERT INTO events VALUES (62, 1799458319345, 5, 'routine', 'pull request file://{{checkout}}/.drover/pulls/8.md');
INSERT INTO events VALUES (63, 1799458319368, 5, 'info', 'in review: file://{{checkout}}/.drover/pulls/8.md');
INSERT INTO events VALUES (64, 1799458319480, 9, 'info', 'working on "in-review" in drover/9-in-review');
INSERT INTO events VALUES (65, 1799458319485, 9, 'routine', 'researcher started');
INSERT INTO events VALUES (66, 1799458319520, 9, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (67, 1799458319520, 9, 'routine', 'implementer started');
INSERT INTO events VALUES (68, 1799458319558, 9, 'routine', 'implementer done (0.0s, $0.00)');
INSERT INTO events VALUES (69, 1799458319600, 9, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (70, 1799458319604, 9, 'routine', 'reviewer started');
INSERT INTO events VALUES (71, 1799458319642, 9, 'routine', 'reviewer done (0.0s, $0.00)');
INSERT INTO events VALUES (72, 1799458319643, 9, 'routine', 'test-writer started');
INSERT INTO events VALUES (73, 1799458319643, 9, 'routine', 'security-auditor started');
INSERT INTO events VALUES (74, 1799458319672, 9, 'routine', 'security-auditor done (0.0s, $0.00)');
INSERT INTO events VALUES (75, 1799458319677, 9, 'routine', 'test-writer done (0.0s, $0.00)');
INSERT INTO events VALUES (76, 1799458319698, 9, 'routine', 'pull request file://{{checkout}}/.drover/pulls/10.md');
INSERT INTO events VALUES (77, 1799458319720, 9, 'info', 'in review: file://{{checkout}}/.drover/pulls/10.md');
INSERT INTO events VALUES (78, 1799458319829, 11, 'info', 'working on "blocked-question" in drover/11-blocked-question');
INSERT INTO events VALUES (79, 1799458319834, 11, 'routine', 'researcher started');
INSERT INTO events VALUES (80, 1799458319868, 11, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (81, 1799458319869, 11, 'routine', 'implementer started');
INSERT INTO events VALUES (82, 1799458319904, 11, 'routine', 'implementer blocked (0.0s, $0.00)');
INSERT INTO events VALUES (83, 1799458319946, 11, 'info', 'waiting for an answer (blocked): the agent is blocked: Which currency?
Answer with `drover answer 11 retry|skip|manual|abandon`.');
INSERT INTO events VALUES (84, 1799458320055, 12, 'info', 'working on "review-question" in drover/12-review-question');
INSERT INTO events VALUES (85, 1799458320061, 12, 'routine', 'researcher started');
INSERT INTO events VALUES (86, 1799458320093, 12, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (87, 1799458320094, 12, 'routine', 'implementer started');
INSERT INTO events VALUES (88, 1799458320129, 12, 'routine', 'implementer done (0.0s, $0.00)');
INSERT INTO events VALUES (89, 1799458320166, 12, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (90, 1799458320169, 12, 'routine', 'reviewer started');
INSERT INTO events VALUES (91, 1799458320209, 12, 'routine', 'reviewer done (0.0s, $0.00)');
INSERT INTO events VALUES (92, 1799458320209, 12, 'info', 'reviewer finds: warning, `f:1`: Too slow.');
INSERT INTO events VALUES (93, 1799458320209, 12, 'routine', 'fixer started');
INSERT INTO events VALUES (94, 1799458320245, 12, 'routine', 'fixer done (0.0s, $0.00)');
INSERT INTO events VALUES (95, 1799458320282, 12, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (96, 1799458320285, 12, 'routine', 'reviewer started');
INSERT INTO events VALUES (97, 1799458320318, 12, 'routine', 'reviewer done (0.0s, $0.00)');
INSERT INTO events VALUES (98, 1799458320318, 12, 'info', 'reviewer finds: warning, `f:1`: Too slow.');
INSERT INTO events VALUES (99, 1799458320319, 12, 'routine', 'fixer started');
INSERT INTO events VALUES (100, 1799458320356, 12, 'routine', 'fixer done (0.0s, $0.00)');
INSERT INTO events VALUES (101, 1799458320392, 12, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (102, 1799458320396, 12, 'routine', 'reviewer started');
INSERT INTO events VALUES (103, 1799458320428, 12, 'routine', 'reviewer done (0.0s, $0.00)');
INSERT INTO events VALUES (104, 1799458320429, 12, 'info', 'reviewer finds: warning, `f:1`: Too slow.');
INSERT INTO events VALUES (105, 1799458320452, 12, 'routine', 'draft pull request file://{{checkout}}/.drover/pulls/13.md');
INSERT INTO events VALUES (106, 1799458320493, 12, 'info', 'waiting for an answer (review): 3 reviews in a row found fault. The last one says:
- warning, `f:1`: Too slow.
Answer with `drover answer 12 retry|accept|abandon`.');
INSERT INTO events VALUES (107, 1799458320609, 14, 'info', 'working on "guard-question" in drover/14-guard-question');
INSERT INTO events VALUES (108, 1799458320616, 14, 'routine', 'researcher started');
INSERT INTO events VALUES (109, 1799458320652, 14, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (110, 1799458320652, 14, 'routine', 'implementer started');
INSERT INTO events VALUES (111, 1799458320691, 14, 'routine', 'implementer done (0.0s, $0.00)');
INSERT INTO events VALUES (112, 1799458320728, 14, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (113, 1799458320732, 14, 'routine', 'reviewer started');
INSERT INTO events VALUES (114, 1799458320776, 14, 'routine', 'reviewer done (0.0s, $0.00)');
INSERT INTO events VALUES (115, 1799458320799, 14, 'routine', 'draft pull request file://{{checkout}}/.drover/pulls/15.md');
INSERT INTO events VALUES (116, 1799458320837, 14, 'info', 'waiting for an answer (guard): the change needs a person''s approval:
- `README.md`: a deleted file
Answer with `drover answer 14 approve|reject|abandon`.');
INSERT INTO events VALUES (117, 1799458320943, 16, 'info', 'working on "budget-question" in drover/16-budget-question');
INSERT INTO events VALUES (118, 1799458320949, 16, 'routine', 'researcher started');
INSERT INTO events VALUES (119, 1799458320984, 16, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (120, 1799458320985, 16, 'routine', 'implementer started');
INSERT INTO events VALUES (121, 1799458321024, 16, 'routine', 'implementer done (0.0s, $1.50)');
INSERT INTO events VALUES (122, 1799458321070, 16, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (123, 1799458321129, 16, 'routine', 'draft pull request file://{{checkout}}/.drover/pulls/17.md');
INSERT INTO events VALUES (124, 1799458321169, 16, 'info', 'waiting for an answer (budget): the job has spent $1.50 of its $1.00, and is not finished
Answer with `drover answer 16 raise|abandon`.');
INSERT INTO events VALUES (125, 1799458321279, 18, 'info', 'working on "check-repair" in drover/18-check-repair');
INSERT INTO events VALUES (126, 1799458321285, 18, 'routine', 'researcher started');
INSERT INTO events VALUES (127, 1799458321318, 18, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (128, 1799458321319, 18, 'routine', 'implementer started');
INSERT INTO events VALUES (129, 1799458321355, 18, 'routine', 'implementer done (0.0s, $0.00)');
INSERT INTO events VALUES (130, 1799458321398, 18, 'info', '`test ! -e broken.txt` failed (0.0s)');
INSERT INTO events VALUES (131, 1799458321402, 18, 'routine', 'fixer started');
INSERT INTO events VALUES (132, 1799458321448, 18, 'routine', 'fixer blocked (0.0s, $0.00)');
INSERT INTO events VALUES (133, 1799458321472, 18, 'routine', 'draft pull request file://{{checkout}}/.drover/pulls/19.md');
INSERT INTO events VALUES (134, 1799458321511, 18, 'info', 'waiting for an answer (blocked): the fixer cannot go on: the agent is blocked: May I remove broken.txt?
Answer with `drover answer 18 retry|skip|manual|abandon`.');
INSERT INTO events VALUES (135, 1799458321634, 20, 'info', 'working on "paused" in drover/20-paused');
INSERT INTO events VALUES (136, 1799458321640, 20, 'routine', 'researcher started');
INSERT INTO events VALUES (137, 1799458321675, 20, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (138, 1799458321676, 20, 'routine', 'implementer started');
INSERT INTO events VALUES (139, 1799458321712, 20, 'routine', 'implementer done (0.0s, $0.00)');
INSERT INTO events VALUES (140, 1799458321755, 20, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (141, 1799458321758, 20, 'routine', 'reviewer started');
INSERT INTO events VALUES (142, 1799458321805, 20, 'routine', 'reviewer paused: usage_limit (0.0s, $0.00)');
INSERT INTO events VALUES (143, 1799458321826, 20, 'info', 'paused until 2027-01-09 03:32:01: the agent has reached its usage limit');
INSERT INTO events VALUES (144, 1799458321932, 21, 'info', 'working on "failed-with-work" in drover/21-failed-with-work');
INSERT INTO events VALUES (145, 1799458321938, 21, 'routine', 'researcher started');
INSERT INTO events VALUES (146, 1799458321970, 21, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (147, 1799458321971, 21, 'routine', 'implementer started');
INSERT INTO events VALUES (148, 1799458322006, 21, 'routine', 'implementer failed: the agent failed (exit status 1): internal error (0.0s, $0.00)');
INSERT INTO events VALUES (149, 1799458322078, 21, 'routine', 'draft pull request file://{{checkout}}/.drover/pulls/22.md');
INSERT INTO events VALUES (150, 1799458322122, 21, 'info', 'failed: the agent failed (exit status 1): internal error
Its work is kept: `drover run 21` goes on with it.');
INSERT INTO events VALUES (151, 1799458322231, 23, 'info', 'working on "failed-without-work" in drover/23-failed-without-work');
INSERT INTO events VALUES (152, 1799458322236, 23, 'routine', 'researcher started');
INSERT INTO events VALUES (153, 1799458322270, 23, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (154, 1799458322271, 23, 'routine', 'implementer started');
INSERT INTO events VALUES (155, 1799458322302, 23, 'routine', 'implementer failed: the agent failed (exit status 1): cannot start (0.0s, $0.00)');
INSERT INTO events VALUES (156, 1799458322324, 23, 'info', 'failed: the agent failed (exit status 1): cannot start
Nothing came of it, so the issue is back on the board. `drover logs 23` has the output.');
INSERT INTO events VALUES (157, 1799458322530, 24, 'info', 'working on "stopped" in drover/24-stopped');
INSERT INTO events VALUES (158, 1799458322535, 24, 'routine', 'researcher started');
INSERT INTO events VALUES (159, 1799458322571, 24, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (160, 1799458322572, 24, 'routine', 'implementer started');
INSERT INTO events VALUES (161, 1799458322615, 24, 'routine', 'implementer interrupted (0.0s, $0.00)');
INSERT INTO events VALUES (162, 1799458322636, 24, 'info', 'stopped: it was interrupted
Its work is kept: `drover run 24` goes on with it.');
INSERT INTO events VALUES (163, 1799458322749, 25, 'info', 'working on "abandoned" in drover/25-abandoned');
INSERT INTO events VALUES (164, 1799458322754, 25, 'routine', 'researcher started');
INSERT INTO events VALUES (165, 1799458322789, 25, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (166, 1799458322790, 25, 'routine', 'implementer started');
INSERT INTO events VALUES (167, 1799458322822, 25, 'routine', 'implementer blocked (0.0s, $0.00)');
INSERT INTO events VALUES (168, 1799458322867, 25, 'info', 'waiting for an answer (blocked): the agent is blocked: Which currency?
Answer with `drover answer 25 retry|skip|manual|abandon`.');
INSERT INTO events VALUES (169, 1799458323060, 25, 'info', 'abandoned: a person abandoned it');
INSERT INTO events VALUES (170, 1799458323196, 26, 'routine', 'planner started');
INSERT INTO events VALUES (171, 1799458323237, 26, 'routine', 'planner done (0.0s, $0.00)');
INSERT INTO events VALUES (172, 1799458323288, 26, 'info', 'waiting for an answer (partition): the planner proposes to land this in parts:

| Part | Slice | Merges independently of | Depends on | What the cut buys |
| --- | --- | --- | --- | --- |
| 1 | cart API | Part 2, Part 3 | — | ships alone |
| 2 | cart page | Part 3 | Part 1 | — |
| 3 | export | Part 2 | Part 1 | — |

Dependency shape: DAG

Three slices.
Answer with `drover answer 26 approve|amend|reject|abandon`.');
INSERT INTO events VALUES (173, 1799458323471, 26, 'info', 'done: The maintainers turned the cut down.');
INSERT INTO events VALUES (174, 1799458323584, 27, 'info', 'working on "epic" in drover/27-epic');
INSERT INTO events VALUES (175, 1799458323595, 27, 'routine', 'researcher for #27 started');
INSERT INTO events VALUES (176, 1799458323630, 27, 'routine', 'researcher for #27 done (0.0s, $0.00)');
INSERT INTO events VALUES (177, 1799458323631, 27, 'routine', 'implementer for #28 started');
INSERT INTO events VALUES (178, 1799458323631, 27, 'routine', 'implementer for #29 started');
INSERT INTO events VALUES (179, 1799458323671, 27, 'routine', 'implementer for #29 blocked (0.0s, $0.00)');
INSERT INTO events VALUES (180, 1799458323676, 27, 'routine', 'implementer for #28 done (0.0s, $0.00)');
INSERT INTO events VALUES (181, 1799458323775, 27, 'routine', 'draft pull request file://{{checkout}}/.drover/pulls/30.md');
INSERT INTO events VALUES (182, 1799458323824, 27, 'info', 'waiting for an answer (blocked): #29: the agent is blocked: Which currency?
Answer with `drover answer 27 retry|skip|manual|abandon`.');
INSERT INTO events VALUES (183, 1799458323996, 31, 'routine', 'planner started');
INSERT INTO events VALUES (184, 1799458324034, 31, 'routine', 'planner done (0.0s, $0.00)');
INSERT INTO events VALUES (185, 1799458324084, 31, 'info', 'waiting for an answer (partition): the planner proposes to change the plan. Parts that have been opened stay as they are, and others that it leaves out are dropped:

| Part | Slice | Merges independently of | Depends on | What the cut buys |
| --- | --- | --- | --- | --- |
| 1 | cart API | Part 2, Part 3 | — | ships alone |
| 2 | cart page | Part 3 | Part 1 | — |
| 3 | export | Part 2 | Part 1 | — |

Dependency shape: DAG

Three slices.
Answer with `drover answer 31 approve|amend|reject|abandon`.');
INSERT INTO events VALUES (186, 1799458324205, 32, 'info', 'working on "comment-not-recorded" in drover/32-comment-not-recorded');
INSERT INTO events VALUES (187, 1799458324209, 32, 'routine', 'researcher started');
INSERT INTO events VALUES (188, 1799458324242, 32, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (189, 1799458324243, 32, 'routine', 'implementer started');
INSERT INTO events VALUES (190, 1799458324273, 32, 'routine', 'implementer blocked (0.0s, $0.00)');
INSERT INTO events VALUES (191, 1799458324288, 32, 'info', 'cannot store the job''s record: constraint failed: injected failure (1811)
`drover run 32` goes on with it.');
INSERT INTO events VALUES (192, 1799458324402, 33, 'info', 'working on "whole-reply" in drover/33-whole-reply');
INSERT INTO events VALUES (193, 1799458324407, 33, 'routine', 'researcher started');
INSERT INTO events VALUES (194, 1799458324445, 33, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (195, 1799458324446, 33, 'routine', 'implementer started');
INSERT INTO events VALUES (196, 1799458324485, 33, 'routine', 'implementer done (0.0s, $0.00)');
INSERT INTO events VALUES (197, 1799458324485, 33, 'info', 'cannot store the job''s record: constraint failed: injected failure (1811)
`drover run 33` goes on with it.');
INSERT INTO events VALUES (198, 1799458324611, 34, 'info', 'working on "killed-in-review" in drover/34-killed-in-review');
INSERT INTO events VALUES (199, 1799458324616, 34, 'routine', 'researcher started');
INSERT INTO events VALUES (200, 1799458324649, 34, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (201, 1799458324650, 34, 'routine', 'implementer started');
INSERT INTO events VALUES (202, 1799458324686, 34, 'routine', 'implementer done (0.0s, $0.00)');
INSERT INTO events VALUES (203, 1799458324725, 34, 'routine', 'checks passed (0.0s)');
INSERT INTO events VALUES (204, 1799458324728, 34, 'routine', 'reviewer started');
INSERT INTO events VALUES (205, 1799458324892, 35, 'info', 'working on "unsaved-edits" in drover/35-unsaved-edits');
INSERT INTO events VALUES (206, 1799458324897, 35, 'routine', 'researcher started');
INSERT INTO events VALUES (207, 1799458324931, 35, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (208, 1799458324931, 35, 'routine', 'implementer started');
INSERT INTO events VALUES (209, 1799458325100, 36, 'info', 'working on "reply-without-work" in drover/36-reply-without-work');
INSERT INTO events VALUES (210, 1799458325106, 36, 'routine', 'researcher started');
INSERT INTO events VALUES (211, 1799458325146, 36, 'routine', 'researcher done (0.0s, $0.00)');
INSERT INTO events VALUES (212, 1799458325147, 36, 'routine', 'implementer started');
INSERT INTO nudges VALUES (2);
INSERT INTO base_checks VALUES ('80ad51256a524edc6e93bfd7965ca4a3f329d5bab085fa7b06b99cd6641a0703', 1799458317385, '', '');
INSERT INTO base_checks VALUES ('e6cb25960ecd1d7eab857d6a315045570b45be64a21d29ba115b3d44990a1970', 1799458318029, '', '');
INSERT INTO base_checks VALUES ('dab8f19ab30d513d70e5adcb1526ea34bda453a9806de7f82207b50a8b5686c6', 1799458318772, '', '');
INSERT INTO revision VALUES (836);
CREATE INDEX calls_by_job ON calls (job);
CREATE INDEX calls_by_start ON calls (started);
CREATE INDEX events_by_job ON events (job);
CREATE INDEX jobs_by_update ON jobs (updated);
CREATE TRIGGER event_added AFTER INSERT ON events BEGIN UPDATE revision SET count = count + 1; END;
CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN UPDATE revision SET count = count + 1; END;
CREATE TRIGGER job_changed AFTER UPDATE ON jobs BEGIN UPDATE revision SET count = count + 1; END;
CREATE TRIGGER call_added AFTER INSERT ON calls BEGIN UPDATE revision SET count = count + 1; END;
CREATE TRIGGER call_changed AFTER UPDATE ON calls BEGIN UPDATE revision SET count = count + 1; END;
