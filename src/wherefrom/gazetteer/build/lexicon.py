"""How common each word is, and what kind of word it is."""

from importlib import import_module

import polars as pl
import wordfreq
from babel.languages import get_official_languages

from wherefrom.gazetteer.schema import WordClass

NOT_FIRST_NAMES = """
    alba amber america angel art asia aurora autumn bill blanca buena candy carolina chase clay cliff coral
    cruz crystal dakota dale dawn dean don dusty earl faith fern forest france georgia glen grace grant guy
    hazel heath holly hope hunter india iris israel ivy jade joy lance lane luna luz mar marina
    mark max miles misty montana nevada norma page paris pat paz pearl penny ray reed rich rio river rock rosa
    rose ruby saint sainte san sandy sankt santa santo savannah sierra sky sol sydney violet virginia will
"""

WORD_LISTS = {
    "HONORIFIC": """
        mr mrs ms miss mister sir dame lady lord dr doctor prof professor president senator sen governor gov
        mayor judge congressman secretary general gen colonel col major captain capt lieutenant lt sergeant
        sgt admiral private pvt rev reverend father sister brother bishop pope king queen prince princess
        duke duchess earl uncle aunt grandma grandpa cousin herr frau monsieur madame mademoiselle mme mlle
        señor señora señorita sr sra don doña signor signora dott senhor senhora dhr mevrouw
    """,
    "LOCATIVE": """
        in at near nearby outside inside around over above across along off vicinity downtown visiting
        bei beim im am nahe à au aux en dans près sur cerca a ad nel nella presso vicino em no na perto
        bij te nabij op i på vid nära ved w we koło в во около
    """,
    "ORIGIN": """
        from to via vs versus v towards toward bound between aus von vom nach richtung gegen depuis vers
        contre desde hacia hasta contra da dal verso contro para naar vanuit tegen från till fra til z из
    """,
    "OF": "of de du des del della delle dello dei degli di do da dos das d von van der af av",
    "ARTICLE": """
        the a an der die das dem den ein eine le la les l un une el los las una il lo gli o os as um uma
        het een
    """,
    "STREET": """
        street st avenue ave av road rd boulevard blvd lane ln drive dr way highway hwy freeway parkway
        turnpike route square sq place plaza court terrace alley row crescent circle quay embankment
        strasse straße str gasse weg platz allee ufer damm rue quai chemin cours impasse calle avenida paseo
        carrer carretera plaça via viale corso piazza piazzale vicolo rua praça largo travessa straat laan
        plein gracht kade gata gatan vägen torg gade vej ulica ul plac улица проспект площадь
    """,
    "NATURE": """
        lake lakes loch lough pond reservoir river creek brook canal mount mt mountain mountains peak hill
        hills ridge range pass valley canyon gorge glacier volcano beach coast shore cliff cliffs cape point
        park forest woods garden gardens island islands isle peninsula bay gulf sound sea ocean harbor
        harbour falls waterfall springs cave caves desert dunes trail reserve wilderness see fluss berg tal
        wald insel strand bucht garten wasserfall lac rivière fleuve mont montagne col vallée forêt plage île
        baie cap parc jardin cascade lago río rio monte montaña sierra pico valle bosque playa isla bahía
        cabo parque jardín cascada fiume isola spiaggia parco giardino golfo praia ilha serra lagoa meer
        eiland bos sjö fjord jezioro озеро река гора парк
    """,
    "BUILDING": """
        museum gallery library cathedral church chapel abbey basilica monastery mosque synagogue temple shrine
        castle palace fort fortress tower hall house manor station airport terminal port pier university
        college school hospital zoo aquarium bridge dam hotel inn resort stadium arena theatre theater opera
        market mall cemetery memorial monument lighthouse mill factory farm ranch center centre courthouse
        dom kirche kloster schloss burg turm rathaus bahnhof hauptbahnhof flughafen hafen universität brücke
        musée cathédrale église abbaye château palais tour gare aéroport université pont hôtel museo catedral
        iglesia castillo palacio torre estación aeropuerto universidad puente mercado duomo chiesa castello
        palazzo stazione aeroporto università ponte teatro museu igreja castelo palácio estação kerk kasteel
        brug kyrka slott zamek kościół музей собор вокзал
    """,
    "ADMIN": """
        county co parish borough township province state city town village district region territory
        prefecture municipality canton department oblast republic kreis landkreis bezirk stadt dorf gemeinde
        département région ville commune comté provincia región ciudad pueblo estado condado municipio
        comunidad regione città comune província cidade município distrito provincie gemeente stad län kommun
        powiat gmina область район город
    """,
    "COMPASS": """
        north south east west northern southern eastern western northeast northwest southeast southwest
        central new old upper lower great greater little inner outer nord süd ost neu alt ober unter sud est
        ouest nouveau nouvelle vieux haut haute bas basse norte sur este oeste nuevo nueva viejo alto alta
        bajo baja ovest nuovo nuova sul leste novo nova noord zuid oost nieuw oud norra södra östra västra
    """,
    "BUSINESS": """
        company co inc incorporated corp corporation ltd llc plc gmbh ag bros brothers sons group airlines
        airways airline air railroad railway lines express motors bank insurance band orchestra choir records
        team fc afc cf club united rovers athletic restaurant cafe café bar pub grill pizza bakery brewery
        shop store times news post tribune herald magazine press firma verein compagnie société compañía
        restaurante ristorante trattoria
    """,
    "PHOTO": """
        canon nikon sony olympus pentax fuji fujifilm panasonic lumix leica minolta konica ricoh casio samsung
        hasselblad mamiya bronica rolleiflex rollei yashica contax zenit holga diana lomo lomography polaroid
        gopro dji iphone ipad android nokia eos rebel powershot ixus coolpix finepix cybershot nikkor sigma
        tamron tokina zeiss voigtlander summicron lens mm macro fisheye telephoto kodak ilford agfa portra
        ektar velvia provia superia kodachrome ektachrome film analog analogue instagram instagramapp
        hipstamatic vsco vscocam snapseed lightroom photoshop picasa picnik iphoto photomatix foursquare
        iphoneography squareformat uploaded filter nofilter amaro brannan clarendon earlybird gingham gotham
        hefe hudson inkwell juno kelvin lark lofi ludwig mayfair nashville perpetua reyes rise sierra sutro
        toaster valencia walden willow xproii flickr explore explored interestingness geotagged photostream
        moblog cameraphone hdr bokeh raw jpg jpeg img dsc dscn dscf dslr slr iso exposure bw sooc panorama
        photo photos photograph photography foto fotos picture pic pics image scan selfie portrait
    """,
    "SAINT": "st ste saint sainte sankt san santa santo sant são sint sv svatého sveti św szent agios agia",
    "CALENDAR": """
        january february march april may june july august september october november december jan feb mar apr
        jun jul aug sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday spring
        summer autumn fall winter christmas xmas easter halloween thanksgiving carnival holiday holidays
        birthday weekend januar februar märz mai juni juli oktober dezember montag dienstag mittwoch
        donnerstag freitag samstag sonntag frühling sommer herbst weihnachten ostern silvester janvier
        février mars avril juin juillet août septembre octobre novembre décembre lundi mardi mercredi jeudi
        vendredi samedi dimanche printemps été automne hiver noël pâques enero febrero marzo abril mayo junio
        julio agosto septiembre octubre noviembre diciembre lunes martes miércoles jueves viernes sábado
        domingo primavera verano otoño invierno navidad pascua carnaval gennaio febbraio aprile maggio giugno
        luglio settembre ottobre dicembre sabato domenica estate autunno inverno natale pasqua carnevale
        janeiro fevereiro março maio junho julho setembro outubro novembro dezembro verão outono natal páscoa
        januari februari maart mei augustus lente zomer herfst kerst pasen
    """,
}

_LATIN_SCRIPT = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "pl", "tr", "id")
_OTHERS = ("ru", "ja", "zh", "ko", "ar", "el", "uk", "ca", "cs", "da", "fi", "hu", "nb", "ro", "sh", "vi")
LANGUAGES = (*_LATIN_SCRIPT, *_OTHERS)
_WRITTEN_AS = {"no": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "ms": "id"}
_NAME_LOCALES = ("en_US", "en_GB", "de_DE", "fr_FR", "es_ES", "it_IT")
_ENDINGS = (
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ed", ""),
    ("ed", "e"),
    ("ing", ""),
    ("ing", "e"),
    ("ly", ""),
)
_LOWEST_ZIPF = 1.8


def lexicon() -> pl.DataFrame:
    """Return one row a lower-case word, sorted, with its `classes` and five Zipf frequencies (0 if absent).

    `english` is the frequency in English, `highest` and `second` the two highest in any major language, and
    `typical` the median over the largest written in Latin script: names are frequent in all of them,
    ordinary words in one. `language` has the bit, in LANGUAGES, of the language where it is highest.
    `inflected` is that of its commonest English inflection or stem: `sunset` has `sunsets`; a name has none.
    """
    frequencies = pl.concat(_frequencies(language) for language in LANGUAGES)
    zipf, language = pl.col("zipf"), pl.col("language")
    middle = len(_LATIN_SCRIPT) // 2
    latin = zipf.filter(language.is_in(_LATIN_SCRIPT))
    return (
        frequencies.group_by("word")
        .agg(
            english=zipf.filter(language == "en").max(),
            highest=zipf.max(),
            second=zipf.sort(descending=True).slice(1, 1).first(),
            language=pl.col("bit").get(zipf.arg_max()),
            typical=latin.sort(descending=True).slice(middle, 1).first(),
        )
        .join(_inflections(frequencies.filter(language == "en")), on="word", how="left")
        .join(_classes(), on="word", how="full", coalesce=True)
        .fill_null(0)
        .cast({pl.Float64: pl.Float32})
        .cast({"language": pl.UInt32, "classes": pl.UInt16})
        .sort("word")
    )


def languages_of(country_code: str) -> int:
    """The bits of the languages that are official there, in law or in fact."""
    official = get_official_languages(country_code, regional=True, de_facto=True)
    spoken = {_WRITTEN_AS.get(code, code) for code in (each.partition("_")[0] for each in official)}
    return sum(1 << bit for bit, language in enumerate(LANGUAGES) if language in spoken)


def _inflections(english: pl.DataFrame) -> pl.DataFrame:
    word = pl.col("word")
    pairs = pl.concat(
        english.filter(word.str.ends_with(ending)).select(
            "word", "zipf", stem=word.str.strip_suffix(ending) + tail
        )
        for ending, tail in _ENDINGS
    ).join(english.select(stem="word", stem_zipf="zipf"), on="stem")
    either_way = pl.concat(
        [pairs.select(word="stem", inflected="zipf"), pairs.select("word", inflected="stem_zipf")]
    )
    return either_way.group_by("word").max()


def _frequencies(language: str) -> pl.DataFrame:
    path = wordfreq.available_languages("large" if language == "en" else "small")[language]
    # The words come in bands, each a hundredth of a Zipf unit rarer than the last, from Zipf 9 down.
    bands = wordfreq.read_cBpack(path)[: round((9 - _LOWEST_ZIPF) * 100) + 1]
    return (
        pl.DataFrame({"word": bands}, schema={"word": pl.List(pl.String)})
        .with_columns(
            zipf=9 - pl.int_range(pl.len()) / 100,
            language=pl.lit(language),
            bit=1 << LANGUAGES.index(language),
        )
        .explode("word")
        .filter(pl.col("word").str.contains(r"^\p{L}[\p{L}\p{M}']*$"))
    )


def _classes() -> pl.DataFrame:
    members = {WordClass[name]: set(words.split()) for name, words in WORD_LISTS.items()}
    # Faker's surnames include particles, and its first names months.
    grammar = members[WordClass.OF] | members[WordClass.ARTICLE] | members[WordClass.LOCATIVE]
    ordinary = grammar | members[WordClass.CALENDAR] | set(NOT_FIRST_NAMES.split())
    members[WordClass.FIRST_NAME] = _personal_names("first_names") - ordinary
    members[WordClass.SURNAME] = _personal_names("last_names") - grammar
    rows = [(word, word_class.value) for word_class, words in members.items() for word in words]
    return pl.DataFrame(rows, schema=["word", "classes"], orient="row").group_by("word").sum()


def _personal_names(attribute: str) -> set[str]:
    providers = (import_module(f"faker.providers.person.{locale}").Provider for locale in _NAME_LOCALES)
    return {name.lower() for provider in providers for name in getattr(provider, attribute) if name.isalpha()}
