"""Other people's words for our states, and for the fields and sections of an ADR."""

import re
import unicodedata
from collections.abc import Mapping


class StateWords:
    """Finds the words that name a state. A word that is not listed is unclear."""

    def __init__(self, words: Mapping[str, str]) -> None:
        """Take, for each state, a regular expression for the words that mean it."""
        groups = "|".join(f"(?P<{state}>{pattern})" for state, pattern in words.items())
        self._pattern = re.compile(rf"(?<![^\W_])(?:{groups})(?![^\W_])")

    def leading(self, text: object) -> str | None:
        """Return the state that a text begins with, past any braces, emphasis or emoji."""
        found = self._pattern.match(_plain(text))
        return found.lastgroup if found else None

    def anywhere(self, text: str) -> set[str | None]:
        return {found.lastgroup for found in self._pattern.finditer(_plain(text))}

    def clear(self, text: object) -> str | None:
        """Return the leading state, unless the text goes on to list others or to qualify it."""
        plain = _plain(text)
        found = self._pattern.match(plain)
        if found and (again := self._pattern.search(plain, found.end())):
            is_translation = again.lastgroup == found.lastgroup
            if is_translation and plain[found.end() : again.start()].strip() == "/":
                found = again
        if not found or _ALTERNATIVES.match(plain, found.end()):
            return None
        is_qualified = found.lastgroup in _FAVOURABLE and not _ASIDE.match(plain, found.end())
        return None if is_qualified else found.lastgroup


def _plain(text: object) -> str:
    words = re.sub(r"\s+-+\s+", " — ", " ".join(text.split())) if isinstance(text, str) else ""
    return re.sub(r"^\W+", "", re.sub("[_-]+", " ", _folded(words)))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def as_key(text: str) -> str:
    """Return only the words, in lower case: `2. Decision-Makers:` gives `decision makers`."""
    return " ".join(re.findall(r"[^\W\d_]+", _folded(text).replace("(s)", "s")))


def topic_of(label: str) -> str | None:
    """Return what a heading or a field's name is about. It may be given in two languages."""
    first, *others = re.split(r"[/(（|:：]| [-–—] ", label[:200])
    names = [label[:200], first, *(() if label.isascii() else others)]
    found = next(filter(None, (_TOPICS.fullmatch(as_key(name)) for name in names)), None)
    return found.lastgroup if found else None


_ALTERNATIVES = re.compile(r"\W{0,3}(?:[|/?？]|\bor\b)")
_FAVOURABLE = ("approved", "released", "completed", "passed", "waived")
# What may follow a favourable word and leave it whole: not "active discussion", not "done when".
_ASIDE = re.compile(
    r" ?(?:$|[^\w ]|\d)| (?:on|by|at|as of|since|via|for|and|in(?! part| principle)|optional"
    r"|implemented|(?:am|seit|le|el|em|il|op) \d+"
    r"|with (?:amendments|changes)|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* \d+)\b"
)
_CANCELED = "cancell?ed|withdrawn|abandoned|aborted"
SUPERSEDED = r"super[sc]ee?ded|replaced|obsoleted(?= by)"

DECISION = StateWords(
    {
        "approved": "accepted|approved|adopted|agreed|decided|implemented|ratified|active|final"
        "|done|akzeptiert|angenommen|beschlossen|entschieden|genehmigt|umgesetzt"
        "|(?:accept|approuv|adopt|valid)ée?|(?:aceptad|aprobad|aceit|aprovad|adoptad|adotad)[oa]"
        "|implementad[oa]|(?:accettat|approvat)[oa]|geaccepteerd|принято?|승인됨?|채택됨?"
        "|已?(?:接受|采纳|採納|批准|通过|通過)|已(?:采用|决定|实施)"
        "|(?:承認|採用|採択|受理|決定|確定)(?:済み?)?",
        "revision_requested": "revision requested|changes requested|needs revision",
        "open": "open|proposed|proposal|pending|draft(?:ed)?|rfc|wip|on hold|deferred|postponed"
        "|work in progress|to be reviewed|submitted"
        "|in progress|(?:in |under )?(?:review|discussion)|vorgeschlagen|vorschlag|entwurf|offen"
        "|proposée?|brouillon|en cours|propuest[oa]|borrador|pendiente|propost[oa]|rascunho"
        "|voorgesteld|предложено|제안됨?|已?提[议議案](?:中|済み)?|草案|草稿|待定|待批准"
        "|下書き|ドラフト|検討中|保留中?|承認待ち|未承認",
        "rejected": "rejected|declined|denied|abgelehnt|verworfen|rejetée?|refusée?|rechazad[oa]"
        "|rejeitad[oa]|rifiutat[oa]|afgewezen|отклонено|거부됨?|已?(?:拒绝|拒絕|否决)"
        "|(?:却下|否認|否決|棄却|不採用)(?:済み)?",
        "superseded": SUPERSEDED,
        "canceled": f"{_CANCELED}|deprecated|obsolete|retired|reverted|revoked|veraltet"
        "|zurückgezogen|obsolète|dépréciée?|abandonnée?|obsolet[oa]|depre(?:cad|ciad)[oa]"
        "|устарело|폐기됨?|已?(?:废弃|弃用|廢棄|棄用)|(?:非推奨|廃止|撤回|取り下げ)(?:済み)?",
    }
)
WAITPOINT = StateWords(
    {
        "pending": "pending|waiting|open",
        "blocked": "blocked",
        "released": "released",
        "canceled": _CANCELED,
        "expired": "expired",
    }
)
RUN = StateWords(
    {
        "queued": "queued|pending|planned",
        "running": "running|in progress|started|active",
        "completed": "completed?|done|succeeded|success|finished",
        "failed": "failed|failure|error",
        "canceled": _CANCELED,
    }
)
MISSION = StateWords(
    {
        "draft": "draft|planned|scope|plan|contract",
        "active": "active|in progress|execute|validate|fix or advance|handoff|resume",
        "blocked": "blocked",
        "completed": "completed?|done|已完成",
        "canceled": _CANCELED,
        "superseded": SUPERSEDED,
    }
)
MILESTONE = StateWords(
    {
        "planned": "planned|pending|todo|not started|optional|spec (?:done|approved)|未开始",
        "in_progress": "in progress|active|running|started|wip|进行中",
        "blocked": "blocked",
        "passed": "pass(?:ed)?|done|completed?|已完成|通过",
        "failed": "fail(?:ed)?",
        "waived": "waived",
    }
)

# Each is matched against the whole of `as_key(label)`. The first that matches wins.
_TOPIC_WORDS = {
    "status": "(?:(?:current|decision|adr|approval) )?(?:status|state)|status history"
    "|statut|[ée]tat|estado|estatus|stato|situação|zustand|статус|状[态態況]|狀態|ステータス|ステイタス|상태",
    "date": "(?:decision )?date|decided(?: on)?|created|revdate|datum|fecha|data|дата|日期|日付"
    "|決定日|作成日|날짜",
    "deciders": "deciders?|decision makers?|decided by|approved by|approvers|entscheider"
    "|décideurs?|décisionnaires|decisores|決定者|意思決定者|承認者|决策者|决策人",
    "authors": "authors?|proposed by|autor(?:en|es)?|auteurs?|автор|作者|作成者|著者|提案者",
    "successor": "super[sc]eded by|replaced by",
    "predecessor": "super[sc]edes|replaces",
    "title": "title|titel|titre|título|タイトル|标题",
    "metadata": "meta(?:data|daten|datos|dados)?|méta ?données|メタデータ|元数据",
    "contents": "(?:table of )?contents?|toc|inhalt(?:sverzeichnis)?|sommaire|table des matières"
    "|índice|目次|目录|change ?log",
    "links": "links|more information|related(?: decisions| adrs)?|references",
    "options": "(?:considered |possible |decision |rejected |other )?(?:options|alternatives)"
    "(?: considered)?|pros and cons of the options|(?:betrachtete )?(?:optionen|alternativen)"
    "|(?:options|alternatives|solutions) (?:envisagées|considérées|étudiées)"
    "|(?:opciones|opções|alternativas)(?: consideradas)?|(?:検討した)?(?:選択肢|代替案)|备选方案",
    "reasons": "(?:decision )?(?:rationale|justification|reasoning|reasons?|drivers)|arguments?"
    "|why|motivation|begründung|entscheidungstreiber|facteurs de décision|justificación"
    "|justificativa|обоснование|根拠|(?:決定|選定|採用)?理由|决策依据|原因|근거",
    "context": "(?:context[eo]?|kontext|contesto)(?: .*)?|background"
    "|(?:the )?problem(?: statement)?|issue|hintergrund|problemstellung|problème|problema"
    "|antecedentes|контекст|コンテ[キク]スト.*|背景.*|文脈|課題|上下文|배경|맥락",
    "decision": "decision outcome|(?:the )?decisions?|outcome|what|(?:proposed )?solution|proposal"
    "|entscheidung|(?:résultat de la )?décision|decisión|decisão|decisione|besluit|решение"
    "|决策|决定|決定(?:事項|内容)?|결정",
    "consequences": "(?:positive |negative )?consequences|implications|konsequenzen|auswirkungen"
    "|conséquences|consecuencias|consequências|последствия|結果|影響|后果|影响|결과",
}
_TOPICS = re.compile("|".join(f"(?P<{topic}>{words})" for topic, words in _TOPIC_WORDS.items()))
FIELDS = ("status", "date", "deciders", "authors", "successor", "predecessor", "title")
"""The topics whose content is a short value, and not prose."""
