"""Short lists of words that change what a name beside them means, by the name of their class."""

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
