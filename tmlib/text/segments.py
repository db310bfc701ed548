"""Find the words in scripts that are written without spaces."""

from itertools import groupby
from unicodedata import normalize

import regex
from icu4py.breakers import WordBreaker

# Chinese and Japanese, and Thai, Lao, Khmer and Burmese.
_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}"
_UNSPACED = regex.compile(f"[{_SCRIPTS}]")
_STRETCH = regex.compile(rf"([{_SCRIPTS}][{_SCRIPTS}ー\p{{M}}]*)")
# Unicode's compatibility forms take the vowel am of Thai and Lao apart. The dictionaries do not.
_WHOLE = {normalize("NFKC", letter): letter for letter in "\u0e33\u0eb3"}
# Chinese spells foreign names by sound, mostly with these, and the dictionary has few such names.
_SOUNDS = frozenset(
    "阿埃艾安昂奥巴拜邦鲍贝彼宾波伯博布查达戴丹德登迪蒂丁杜顿厄恩尔法菲费芬夫弗福盖甘戈哥格"
    "根古哈海汉赫亨霍基吉加贾杰金卡凯坎康考柯科克肯库夸奎拉莱赖兰朗劳勒雷蕾黎利丽莉林琳隆卢鲁伦罗洛"
    "马玛迈麦曼梅蒙米摩莫默姆穆纳娜奈妮尼涅纽努诺欧帕潘庞佩彭皮珀普齐奇恰乔切琼丘瑞萨塞赛桑瑟森沙"
    "莎舍施什史舒丝斯苏索塔泰坦汤特提图托瓦旺威韦维温沃乌西希锡夏肖谢辛逊雅亚扬耶伊尤泽扎詹兹佐"
    "奧鮑貝賓達頓爾費蓋漢賈傑凱庫萊賴蘭勞麗盧魯倫羅馬瑪邁麥納紐諾歐龐齊喬瓊薩賽絲蘇湯圖韋維溫烏錫"
    "謝遜亞揚澤茲"
)


def is_unspaced(run: str) -> bool:
    """Whether any of the characters is of a script that puts no spaces between words."""
    return bool(_UNSPACED.search(run))


def segment(run: str) -> list[str]:
    """Cut text at the word boundaries that ICU's dictionaries find. No character is lost.

    Whatever is in other scripts, punctuation included, stays in one piece. The characters for
    year, month and day stay with their number, and those of a foreign name stay together.

    >>> segment("我们喜欢well-being。")
    ['我们', '喜欢', 'well-being。']
    """
    for parts, letter in _WHOLE.items():
        run = run.replace(parts, letter)
    pieces: list[str] = []
    for part in filter(None, _STRETCH.split(run)):
        words = WordBreaker(part, "und") if is_unspaced(part) else [part]
        for is_name, group in groupby(words, _SOUNDS.__contains__):
            for word in ["".join(group)] if is_name else group:
                if word in ("年", "月", "日") and pieces and pieces[-1][-1].isdigit():
                    pieces[-1] += word
                else:
                    pieces.append(word)
    return pieces
