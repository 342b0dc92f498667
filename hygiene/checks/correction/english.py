"""How people correct an agent in English, in the notation of `phrases` and the spelling of `words`.

`^` is the start of a sentence, `.` is the end of the message and `_` is a quotation.
"""

_IT = "that/this/it/those/these/they"
_IS = "is/are/was/were"
_DOES = "do/does/did"
_LOOKS = "look/looks/seem/seems/feel/feels/sound/sounds"
_PAUSE = ",/^/."
_ERRED = (
    "assumed/forgot/forgotten/missed/broke/broken/ignored/misunderstood/misread/misinterpreted/overlooked/skipped"
    "/messed/screwed/fucked/lied/hallucinated/invented/overwrote/ruined"
)
_WRONG = "wrong/incorrect/false/backwards/nonsense"
_CHANGED = "removed/deleted/changed/dropped/reverted/said/claimed/introduced/duplicated"

# They say that the agent erred.
CERTAIN = f"""
    {_IT} {_IS} {_WRONG} | {_IT} {_IS} * {_WRONG} | {_IT} {_IS} a mistake/lie | ^ wrong/incorrect | ^ correction ^/,
    | {_IT} {_IS} not right/correct/true/accurate/it/what/how | {_IT} {_IS} not the point/one
    | {_IT} {_IS} still not right/correct | not what i/we
    | you are/were wrong/mistaken/confused/lying/hallucinating/guessing/assuming/ignoring/overthinking/overcomplicating
    | you are/were not right/correct/listening/following/supposed | you are/were * wrong
    | you {_ERRED} | you have/had/just/also/still/actually/already/again {_ERRED}
    | you failed to | you left out | you got it wrong | you made up | you made * up | you made it worse
    | you made a/an mistake/error | you did/have/were/should not | you still/also did/have not
    | you should have | you were supposed/meant/told to | you keep -ing
    | i did not ask/say/tell/want/mean/request/approve | i never asked/said/told/wanted/meant/requested/approved
    | i told/asked you | i have/already/just told/asked you | i already/just said/asked
    | why did/would/have you | why did/would/have not you | why the/on * did/would you | who told/asked you
    | how many times
"""

# They often correct, but also occur in ordinary requests.
STRONG = {
    "stops": f"""
        ^ no {_PAUSE} | ^ no no/i/we/you/it/that/this/the/just/use/do/not/but/keep/let/remove/delete/make/put/leave
        | ^ no change/add/go/only/try/run/there/wait/stop/still | ^ wait/whoa/ugh/yikes/argh/um/technically
        | ^ hold/hang on/up | ^ really ? | ^ stop | ^ not | let us not | can we/you not
    """,
    "redirects": """
        i would rather/prefer | can/could we/you just/simply | can/could not we/you | can/could we/you not just
        | ^ just use/do/keep/put/make | you can/could just | why not just/use | better not to | better to not
    """,
    "accepts in part": """
        ^ close/almost/nearly/better/thanks/works but/however/except | ^ almost there
        | close/almost/nearly/better/thanks/works/good/fine/nice , but/however/except
        | works/better/good/fine/nice but/except | one/only problem/issue/nit
    """,
    "restates": """
        i said/meant/asked/expected/thought | i only/just/also said/meant/asked | i am/was talking/referring/asking
        | i am/was just/only talking/referring/asking
        | i was expecting/looking | i would expect | i would/had have/thought expected/thought | my point is/was
        | you do not understand | misunderstood/misunderstanding/misunderstand
    """,
    "disagrees": """
        i am confused/skeptical/sceptical | i am not convinced | i am not sure that/this/about/why | i doubt/disagree
        | i do not think/want/like/see/agree | i really do not | i do not really | i think/believe you have/are
        | i can not see/find | not seeing | did/have/are/were not you/we/i | makes no sense | not make sense
    """,
    "sets straight": """
        _ not _ | , not _/in/on/the/for/a/just | already been | anything/nothing to do with | no such
        | ^ it/this/that is/does/did/will/should not | it/this/that is missing | ^ we/you do not need
        | the opposite/inverse | the other way | contradicts/contradiction/contradictory
        | supposed to | should have been
    """,
    "calls to account": f"""
        why are/do/were you | why can/do/are/is/did not | why you | why did we | why the * are/do you
        | what are you doing/talking | what did/have you do/done | what the hell/fuck/heck
        | are you sure/serious/kidding | did/have you even/actually/really/forget/just/break/delete/remove
        | where did | where do you get | what happened to | ^/,/but/think you added/wrote/made/gave/created/put/used
        | you are -ing | you {_CHANGED}/only/never | you have/just {_CHANGED}/created/added
        | you are/do/can not/still/missing | ^ _ why/no/but | ^ _ ^/, why/no/but
    """,
    "undoes": """
        revert/undo/rollback | roll back | put/change/bring/move/set/roll * back | put/change/bring/move/set * * back
        | start over | go/switch back to how/what | back to the previous/old/original | was/were better
        | leave * alone/as | leave * * alone/as | keep my/the original/old/existing
    """,
    "harm done": """
        after/since your | after/since that/this/these/those change/changes/edit/edits/fix/refactor/update
        | no longer | stopped -ing | disappeared/broke/worse | happened/failed/fails/failing/broken again
        | now/is/are/has/have broken
    """,
    "persists": """
        is/are/i/it still | ^ still | still * not | still got/not/no/same/broken/wrong/there/missing/has/have/having
        | still fail/fails/failing/failed/see/seeing/get/gets/getting/show/shows/showing/happens/happening/crashes
        | still error/errors/look/looks/says/reads/sounds/feels/uses | still the same
        | same error/issue/problem/result | persists
    """,
    "does not work": f"""
        not work/works/working/fix/fixed/help | not seem to work | not to work | not {_LOOKS}/be right
        | nothing changed/happened/happens | nothing is happening | no change/changes/difference {_PAUSE}
        | ^ * failed/fails {_PAUSE}/with/to | ^ * * failed/fails {_PAUSE}/with/to
        | ^ * * * failed/fails {_PAUSE}/with/to
    """,
    "finds fault": f"""
        the/is/are/something/{_LOOKS} wrong | inaccurate/insufficient/overkill/overengineered/over-engineered
        | not correct/right/true/needed/necessary/good/accurate/enough/ok/okay/acceptable/ideal/great
        | ^/,/is/are/way/bit/far/little too * | too much/many
        | is/are/{_LOOKS} redundant/duplicated/unnecessary/useless/pointless/misleading
        | {_LOOKS} off/odd/weird/strange/bad/excessive | {_LOOKS} * * off/odd/weird/strange/bad/excessive
        | ugly/hacky/gross/messy/awful/terrible/horrible/sloppy/annoying | a hack
    """,
    "swears": "wtf/ffs/fuck/fucking/fking/shit/bullshit/dumb/stupid/idiot/liar | come on",
}

# So common in requests that they count only in a short remark.
WEAK = {
    "doubts": """
        ^ hm | wrong/wrongly/incorrect/incorrectly/mistaken/confusing/redo | the problem/issue is
        | i think/believe it/this/that is/was
        | should/would/could/is/was/does/do/will not you/we/it/that/this/i/the/there
        | really/even/actually need/needed/necessary/required | not really/even/actually | not * enough
    """,
    "another way": """
        instead | rather than | simpler to/way | no need | ^ i mean/mentioned/wanted | ^ do not | ^ never
        | should only/just/not | it/this/that should | or actually/better/rather | ^ we use | ^ we do not
        | ^ we only/just need | we are using/on | ^ less/fewer/without/prefer/avoid | ^ no more | ^ can/could you/we use
    """,
    "denies": f"""
        {_IT}/we {_IS}/{_DOES} not | ^ * {_IS}/{_DOES} not | is/are/was/be/use * not | is/are/was/be/use * , not
        | is/are/was/we/have already | already exists | anymore | any more | is/are gone
        | ^ the/my * {_IS}/{_DOES}/will/can not | ^ the/my * * {_IS}/{_DOES}/will/can not | ^ the/my * never
    """,
    "symptom": """
        am/now getting/seeing | i get/got a/an/this error/errors/warning | is/gets stuck | twice
        | is/are/keeps/started failing/crashing/hanging | is/are missing/empty/blank/hidden/off
        | it fails/failed/crashes/crashed/hangs | ^ now when/it/there/everything/nothing | ^ now i get/see/can/am
        | ^ now the * is/are/has/looks/shows | ^ now the * * is/are/has/looks/shows | ^ your
    """,
    "asks why": "^ why is/are/do/does | ^ what is with",
}

# Words and turns of phrase that are weighed as a class. None is a cue by itself.
MANNER = {
    "negates": "not/no/never/nothing/none",
    "failure": "error/errors/fail/fails/failed/failing/failure/failures/broken/breaks/crash/crashes/crashed/stuck"
    "/hangs/missing/bug/empty/undefined/exception",
    "contrasts": "but/however/instead/rather/actually/though/still/already/again/anymore",
    "addresses": "you/your",
    "looks ahead": "let us | i want | i would like | maybe | we can/could/will | i will",
    "adds": "also/next/then",
    "asks": "^ what/how/which/would/will/does/where/who | ^ is/are there | ^ do/can/should i | ^ do we",
}

# They hold a cue's words without its meaning.
HARMLESS = f"""
    {_LOOKS} wrong to me | it/this/that is/was fine/good/great/ok/okay/ready/time | no/, it/this/that is fine/ok/all/it
    | no , it/this/that is fine/good/ok/okay/all/it | it/this/that is/was not bad/urgent/important | not a problem
    | what is/was/went/goes wrong | could/might go/be wrong | something went/goes wrong | anything/nothing wrong
    | i am/was wrong/mistaken | no problem/worries/rush/thanks | no , thanks/thank | no , my bad/mistake/fault
    | no , that/it was my | do not forget/worry/hesitate/mind/hallucinate | never mind | wait for/until/till
    | i mean , | am i meant | sorry/oops ^/, wrong | you/pasted/sent the wrong | 1/2/3/4/5 ^ no | still -ing ?
    | you are going
"""

# The rest of the clause supposes something, or describes what is to be built or checked.
SUPPOSING = """
    if/whether/unless/when/whenever/ensure | in case | case/cases where | make sure | verify/check/test/so that
"""

# How a message opens.
OPENINGS = {
    "opens with new work": """
        add/build/create/design/generate/implement/write a/an/me | set up a/an
    """,
    "opens with a task": """
        add/create/write/make/show/fix/implement/update/run/test/ensure/build/start/bump/plan/give/tell/walk/read/look
        | research/install/open/deploy/verify/check/compare/explain/review/evaluate/analyse/analyze/summarise/summarize
        | investigate | do a/an | let us/me
        | can/could you/we also/add/check/double/clarify/create/explain/give/review/show/tell/write
    """,
    "opens by moving on": """
        yes/y/sure/correct/exactly/agreed/approved/great/good/nice/perfect/cool/awesome/lgtm/thanks/thank/fine/done
        | nevermind/nvm/oops/continue/proceed/resume/retry/commit/push/ship/merge/rebase/option/works/worked/fixed
        | never mind | carry/move on | keep going | go on/ahead/. | try again | do it | makes sense | all good/set
        | it/that/this/all/everything works/worked | now it works | looks/sounds good/great | what if | before we
        | it/that/this/all/everything is/looks/sounds working/fixed/good/great/ok/fine | the tests/build pass/passes
        | my bad/mistake/fault | no , that/it was my | i was wrong/mistaken | wrong window/chat/tab
        | i fixed/added/updated/pushed/merged/reset/restarted/installed/forgot/pasted
        | i have/just fixed/added/updated/pushed/merged/reset/restarted/installed
    """,
    "opens by objecting": "but/actually/however | do not | never",
}
