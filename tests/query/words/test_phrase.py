"""Which spellings of a word match, without an index."""

import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vindex.query.words.phrase import Phrase
from vindex.store.text.terms import terms

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("圖書館", "图书馆"),
        ("看著臺灣裡面", "看着台湾里面"),
        ("瞭解什麼", "了解什么"),
        ("كـــتـاب", "كتاب"),
        ("کتاب ایران", "كتاب ايران"),
        ("أحمد إلى المدرسة", "احمد الي المدرسه"),
        ("مُحَمَّد", "محمد"),
        ("\ufedb\ufe98\ufe8e\ufe8f", "كتاب"),
        ("٢٠٢٤ ۱۴۰۳ २०२४ ๒๕๖๗ \uff14\uff12", "2024 1403 2024 2567 42"),
        ("\u0662\u066c\u0660\u0660\u0660", "2,000"),
        (unicodedata.normalize("NFD", "부산"), "부산"),
        ("Don\u2019t O'Brien", "dont obrien"),
    ],
)
def test_spellings_of_one_word_give_the_same_terms(text, other):
    assert terms(text) == terms(other) != []


@settings(max_examples=300)
@given(st.text(st.characters(min_codepoint=0x4E00, max_codepoint=0x9FA5), max_size=6))
def test_chinese_converts_the_same_alone_as_in_a_sentence(text):
    assert terms(text) == [term for character in text for term in terms(character)]


@pytest.mark.parametrize(
    ("query", "found", "not_found"),
    [
        ("부산", "부산에서 부산은 부산까지도 부산입니다 부산으로부터", "부산물 동부산 부"),
        ("집", "집에 집을 집에서는", "집중 편집"),
        ("사과", "사과를 사과와", "사이 사 사가"),
        ("고양이", "고양이가 고양이들은", "고양"),
        ("학교에서", "학교 학교를", "학생"),
        ("KTX", "KTX를", "KT"),
        ("مدرسة", "المدرسة والمدرسة بالمدرسة للمدرسة ومدرسة مدرستنا", "مدرس المدرس مدرسون"),
        ("الوزير", "وزير للوزير", "زير"),
        ("فيلم", "الفيلم بفيلم فيلمها", "يلم"),
        ("مصر", "لمصر ومصر", "مصرف"),
        ("حر", "الحر", "بحر"),
        ("בית", "הבית בבית והבית", "ביתן"),
        ("école", "l'école d\u2019école", "décolle"),
    ],
)
def test_a_noun_is_found_with_particles_attached_but_not_inside_another_word(
    query, found, not_found
):
    phrase = Phrase.parse(query)
    words = f"{found} {not_found}".split()
    assert [word for word in words if any(phrase.matches(terms(word)))] == found.split()


def test_quotes_ask_for_the_word_without_particles():
    assert not any(Phrase.parse('"부산"').matches(terms("부산에서")))


def test_opencc_is_loaded_only_for_chinese_characters():
    script = (
        "import sys; from vindex.store.text.terms import terms; terms('café 부산 \\u0663');"
        "assert 'opencc' not in sys.modules; terms('電'); assert 'opencc' in sys.modules"
    )
    subprocess.run([sys.executable, "-X", "utf8", "-c", script], check=True)
