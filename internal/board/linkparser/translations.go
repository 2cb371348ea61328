package linkparser

// translatedPhrases lists the keyword phrases of other languages. Sentences are parsed as English, so only the keyword
// kinds that need an adjacent label or reference declare blockers here. Chinese and Japanese have no spaces, so an
// entry must match an entire run of their characters.
//
//nolint:misspell // the words are not English
var translatedPhrases = map[keywordKind][]string{
	keywordBlockers: {
		`被阻塞, 被阻塞于, 被阻塞於, 阻塞于, 阻塞於, 受阻于, 受阻於, 阻塞项, 阻塞項, 阻塞因素, 阻塞依赖, 阻塞依賴, 被阻挡, 被阻擋`,
		`ブロッカー, ブロック元, ブロック要因`,
		`블로커, 차단 요인, 차단 요소, 차단됨, 차단 원인`,
		`bloqueado por, bloqueada por, bloqueado pelo, bloqueado pela, bloqueada pelo, bloqueada pela, bloqueante, bloqueantes,
			bloqueador, bloqueadores, depende de, depende del, depende do, depende da, dependiente de, dependente de,
			a la espera de, en espera de, aguardando, impedimentos`,
		`bloqué par, bloquée par, bloquants, bloqueurs, dépend de, dépend du, dépendant de, en attente de`,
		`blockiert durch, blockiert von, geblockt durch, geblockt von, abhängig von, abhaengig von, hängt ab von, hängt von, wartet auf`,
		`заблокировано, заблокирована, заблокирован, блокируется, блокер, блокеры, блокирующие задачи, зависит от`,
	},
	keywordDependencies: {
		`依赖, 依賴, 依赖于, 依賴於, 依赖项, 依賴項, 依赖关系, 依賴關係, 依赖任务, 依賴任務, 依赖的, 相依, 相依性, 前置, 前置依赖, 前置依賴, 前置条件,
			前置條件, 前置任务, 前置任務, 上游依赖, 上游依賴, 硬依赖, 硬依賴, 先决条件, 先決條件, 前提条件, 前提條件, 前提`,
		`依存, 依存関係, 依存先, 依存する, 依存タスク, 依存するタスク, 依存イシュー, 依存チケット, 前提タスク, 前提となる, 先行, 先行タスク`,
		`의존, 의존성, 의존 관계, 의존관계, 종속성, 선행, 선행작업, 선행이슈, 선행 조건, 선행조건, 전제 조건, 전제조건, 사전 조건`,
		`dependencia, dependencias, prerrequisito, prerrequisitos, prerequisito, prerequisitos, pré requisito, pré requisitos,
			requisito previo, requisitos previos, requiere, requer, bloqueos, bloqueios`,
		`dépendance, dépendances, prérequis, pré requis, préalables, nécessite`,
		`abhängigkeit, abhängigkeiten, abhaengigkeit, abhaengigkeiten, voraussetzung, voraussetzungen, benötigt, erfordert`,
		`зависимость, зависимости, предусловия, предварительные условия, требует`,
	},
	keywordRecommended: {
		`软依赖, 軟依賴, 弱依赖, 弱依賴, 可选依赖, 可選依賴`,
	},
	keywordBlocks: {
		`阻塞, 阻挡, 阻擋, 解锁, 解鎖`,
		`ブロック, ブロックする, ブロック先, ブロック対象`,
		`차단, 차단함, 블로킹`,
		`bloquea, bloquea a, desbloquea, desbloquea a, bloqueia, desbloqueia, requerido por, requerida por, necesario para,
			necessário para, prerrequisito de, prerrequisito para, pré requisito de, pré requisito para, dependencia de,
			bloqueante de, bloqueante para, habilita`,
		`bloque, débloque, requis par, requis pour, prérequis pour, prérequis de, dépendance de`,
		`blockiert, blockt, voraussetzung für, benötigt von, benötigt für, ermöglicht`,
		`блокирует, разблокирует, требуется для, блокер для, зависимость для`,
	},
	keywordDependents: {
		`被依赖, 被依賴, 被依赖于, 被依賴於, 被阻塞者, 下游, 下游依赖, 下游依賴, 阻塞下游, 后续, 後續, 后续任务, 後續任務, 后置, 后置任务`,
		`依存元, 被依存, 後続, 後続タスク, をブロック, をブロックする, をブロックします, をブロックしている`,
		`후속, 후행, 후속작업, 을 차단, 를 차단`,
		`dependientes, dependentes, nachfolger, зависимые, зависимые задачи`,
	},
	keywordUnrelated: {
		`相关, 相關, 关联, 關聯, 参考, 參考, 参见, 父任务, 父级, 並行, 并行`,
		`関連, 関連する, 関連タスク, 参照, 親, 親タスク, 並列`,
		`관련, 연관, 참고, 상위, 병렬`,
		`relacionado, relacionada, relacionados, relacionadas, relacionado con, relacionada con, relacionado a, relacionado com,
			véase, ver también, ver também, referencias, parte de, paralelizable, paralelizável, en paralelo con, em paralelo com`,
		`lié à, liée à, voir, voir aussi, fait partie de, en parallèle de`,
		`siehe, siehe auch, verwandt, verwandt mit, verwandte, teil von, parallel zu`,
		`связано, связано с, связана с, связанные, см, часть, параллельно с`,
	},
}

// translatedClasses classifies the words that surround translatedPhrases. None may be a common English word.
var translatedClasses = map[wordClass]string{
	classSelf:      `esta este cette dieses diese эта этой этого`,
	classIssueNoun: `tarea tarefa tâche aufgabe задача задачи`,
	classAuxiliary: `está es é est ist wird actualmente atualmente actuellement derzeit aktuell сейчас 해당 当前 目前 現在 현재`,
	classFiller: `de la el las los le les der dem den tarea tareas tarefa tarefas tâche tâches aufgabe aufgaben задача задачи задачей задачами задач
		이슈 작업 태스크 任务 任務 タスク`,
	classNegation:  `não nicht не pas`,
	classPast:      `estaba estuvo estava était ранее была было был`,
	classUnblocked: `sin sem sans pas без`,
	classOptional:  `opcional opcionales opcionais optionnel optionnelle facultatif опционально необязательно 可选 可選 任意 선택`,
	classNone: `无 無 没有 沒有 暂无 暫無 无依赖 無依賴 无阻塞 無阻塞 无前置 无前置依赖 無前置依賴 没有依赖 暂无依赖 不适用 不適用 否
		なし 無し ない 特になし 特に無し 該当なし 依存なし ありません 特にありません
		없음 없다 없습니다 해당없음
		ninguno ninguna ningún nada nadie nenhum nenhuma ninguém não
		aucun aucune rien néant
		keine keiner keines kein keins nichts nein entfällt
		нет ничего ничем никем не отсутствуют отсутствует`,
	classUnknown:     `待定 未定 미정`,
	classConjunction: `y e ou et und sowie oder и или 和 与 與 及 以及 と および 及び 및 와 과`,
}

// translatedStems is the equivalent of blockerStems for the translated phrases that can be written in ASCII.
var translatedStems = []string{"bloq", "abhaeng", "wartet", "espera", "aguard", "attente", "impedim", "requis", "voraussetz"}
