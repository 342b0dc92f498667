"""How people correct an agent in Chinese, Japanese and Korean, as regular expressions. `^` starts a sentence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hygiene.checks.correction.phrases import Match


class Cues(NamedTuple):
    script: str  # a character class: the cues are compiled only for text that has one of these
    certain: tuple[str, ...]
    likely: tuple[str, ...]
    harmless: tuple[str, ...]
    question: str  # these languages often ask without a question mark
    task: str  # how a message opens that gives the next task


CHINESE = Cues(
    "\u4e00-\u9fff",
    certain=(
        r"不[对對](?![外应應称稱齐齊比象])|不正[确確]",
        r"[搞弄写寫改理解说說做看记記用放删刪想猜算][错錯]|(?<![报報出])[错錯]了|是[错錯]的",
        r"不是(?:[这這那](?:[样樣个個么麼种種])|我[要想说說的]|[让讓叫要]你)",
        r"你[又还還]?(?:忘|漏|忽略|[误誤][解会會删刪]|[没沒]有?(?:理解|按|改|看|[听聽]|做))",
        r"我(?:不是|已[经經]|都|[刚剛]才?|之前)[说說]|我[说說][过過了]|[谁誰][让讓叫]你|我[没沒]有?[让讓叫说說要]",
        r"你(?:[为為]什[么麼]|[为為]啥|怎[么麼]|[干幹][嘛吗嗎])|(?:[为為]什[么麼]|怎[么麼])你|改[坏壞]",
    ),
    likely=(
        r"^(?:不[，,。！! 是行要用]|[别別]|等等|等一下|停|但是|可是)",
        r"我的意思是|我是[说說]|我[说說要]的是|而不是|不[应應][该該]|[应應][该該]是|不需要|[没沒]必要|不符合",
        r"(?:[还還]是|仍然|依然|依[旧舊]).{0,6}(?:不|[没沒]|[错錯]|失[败敗]|一[样樣]|[问問][题題]|[无無]法)",
        r"撤[销銷回]|回[滚滾退]|[还還]原|改回|恢[复復]|重[做写寫来來]|不要再|[别別]再",
        r"[没沒]有?(?:生效|效果|解[决決]|[变變]化|修好)|不起作用|有[问問][题題]|不行|漏了",
        r"太(?![好棒感谢謝]).{1,4}了|太[复複][杂雜]|不太[好对對]|才[对對]|多[余餘]",
        r"[打点點跑起用看找连連]不[开開了到见見来來上]|[没沒]有?反[应應]|不[见見]了|改完.{0,12}[不没沒错錯]",
        r"[为為]什[么麼](?:要|[还還]|[没沒]|不|把)|怎[么麼](?:又|[还還]|[没沒])|不是.{1,20}[吗嗎]",
    ),
    harmless=(
        r"[对對]不[对對]|是不是|行不行|要不要|需不需要|[没沒不][错錯]",
        r"有?[没沒]有[问問][题題]|如果[^，。,\n]{0,30}",
    ),
    question=r"什[么麼]|怎[么麼样樣]|如何|哪|[吗嗎]",
    task=r"(?:那就|[请請]|先|再|[帮幫]我){0,3}(?:提交|推送|[创創]建|添加|查看|查[询詢]|[调調]查|研究|分析|[阅閱][读讀]"
    r"|[运運]行|[执執]行|打印|列出|解[决決释釋]|[继繼][续續]|好[的了]|可以了)",
)

JAPANESE = Cues(
    "\u3040-\u30ff",
    certain=(
        r"違(?:う|います|くて|くない)|ちが(?:う|います)|間違(?:って|い(?:です|だ)|えて)|誤(?:り|って|解)|勘違い",
        r"そう(?:じゃ|では)な|(?:頼んで|言って|指示して|お願いして)い?(?:ない|ません)|正しく(?:ない|ありません)",
        r"勝手に|(?:と|って)言(?:った|いました)|何度も?言|忘れて(?:い?る|い?ます|い?ません)",
    ),
    likely=(
        r"^(?:いや|いえ|いいえ|待って|ちょっと待|ストップ|だから|あれ[?？、]|え[?？、っ])",
        r"(?:じゃ|では)なく|戻して|やり直|取り消|やめて|しないで|不要|いらない|要らない|ダメ|だめ|おかしい",
        r"(?:直|なお|治|変わ)って(?:い?ない|い?ません)|(?:反映|修正|表示)されて?い?(?:ない|ません)|できてい?(?:ない|ません)",
        r"まだ.{0,20}(?:ない|ません|エラー|まま|残)|動(?:かない|きません)|(?:漏れ|抜け|壊れ|消え)て|はず",
        r"(?:なぜ|なんで|どうして).{0,40}(?:た|てる|ない)(?:の|ん)",
        r"[す過]ぎ(?:ます|る|です|。|$)|ないで(?:ください|ほしい|。|$)|なくな(?:った|りました)",
        r"(?:修正|変更)(?:後|したら).{0,30}(?:なった|なりました|ない|ません|エラー)",
    ),
    harmless=(r"間違いな[いく]|(?:間違って|違って)い?(?:たら|れば)|だけ(?:じゃ|では)なく",),
    question=r"(?:です|ます)か",
    task=r"続[けき行]|はい|できました",
)

KOREAN = Cues(
    "\uac00-\ud7a3",
    certain=(
        r"틀렸|틀린|틀려|잘못 ?(?:했|됐|되었|이해|알|봤|수정|짚)",
        r"그게 ?아니|그거 ?아니|이게 ?아니|그런 ?(?:뜻|말)이 ?아니",
        r"(?:라고|다고|랬) ?(?:했|말했)?(?:잖|는데)|했잖|말했|시키지|누가 .{0,15}(?:하래|라고)|[맘음]대로|멋대로",
        r"빠뜨|빼먹|까먹|착각",
    ),
    likely=(
        r"^(?:아니(?!면)|아냐|아뇨|아닌데|잠깐|잠시만|멈춰|그만|근데)",
        r"아니라|아니야|아닌데|아닌 ?(?:것|거)|말고|지 ?마(?!다|지막)|지 ?말|잖아|내 ?말은|잘못",
        r"되돌|원래대로|원복|롤백|다시 ?해|필요 ?없|이상해|이상한데|빠졌|빠져|누락|깨졌|깨져|사라졌",
        r"여전히|아직도|그대로(?:야|인데|예요|네)|안 ?(?:돼|되는|되네|됩니|됐|나와|나오|보여|보이|바뀌|바뀐|맞)",
        r"왜 .{0,30}(?:했|한 ?거|안 |자꾸|지웠|바꿨|삭제)",
        r"너무 (?!좋|고마|감사|잘|멋)",
    ),
    harmless=(r"뿐만? ?아니라|안 ?되면|틀렸(?:으면|다면)",),
    question=r"(?:나요|까요|니까)\b",
    task=r"계속(?: ?진행)?(?:해 ?줘|해|하세요)?\W*$|(?:네|응|됐어요?)\b",
)

_OPENING = 400  # characters
_WORD = 3  # characters that stand for a word


def matches(text: str) -> Iterator[Match]:
    """The cues in a text, under the names that the English ones have."""
    for cues in (CHINESE, JAPANESE, KOREAN):
        if re.search(f"[{cues.script}]", text):
            yield from _matches(cues, text)


def _matches(cues: Cues, text: str) -> Iterator[Match]:
    text = re.sub("|".join(cues.harmless), "_", text)
    sentences = re.sub(r"(?<=[.!?]) +|(?<=[。！？])", "\n", text)
    patterns = (
        ("certain", "|".join(cues.certain), sentences),
        ("strong", "|".join(cues.likely), sentences[:_OPENING]),
        ("asks", cues.question, sentences[:_OPENING]),
        ("opens with a task", rf"\A(?:{cues.task})", sentences),
    )
    for kind, pattern, part in patterns:
        for found in re.finditer(pattern, part, re.MULTILINE):
            yield Match(kind, found.start() // _WORD, found.end() // _WORD, found[0])
