"""Our own sentences, with what tokenizer.perl of Moses 3445289 prints for them."""

SAMPLES = [
    ("en", "Mr. Smith's ferry leaves at 5 p.m.", "Mr. Smith &apos;s ferry leaves at 5 p.m ."),
    (
        "en",
        "In the 1990's, No. 7 cost $1,250.50... didn't it?",
        "In the 1990 &apos;s , No. 7 cost $ 1,250.50 ... didn &apos;t it ?",
    ),
    (
        "en",
        "She said: \"it's the boys' turn, A,B,C.\"",
        "She said : &quot; it &apos;s the boys &apos; turn , A , B , C. &quot;",
    ),
    ("en", "He wrote 'stop.'", "He wrote &apos; stop . &apos;"),
    (
        "en",
        "See No. Five, etc. and <b>[x]</b> & a|b",
        "See No . Five , etc. and &lt; b &gt; &#91; x &#93; &lt; / b &gt; &amp; a &#124; b",
    ),
    ("de", "Am 3. Mai kam Dr. Weiß, z.B. mit 1,5 kg.", "Am 3. Mai kam Dr. Weiß , z.B. mit 1,5 kg ."),
    ("de", "Geht's gut? „Ja“ – bis 12:30 Uhr.", "Geht &apos; s gut ? „ Ja “ – bis 12 : 30 Uhr ."),
    (
        "fr",
        "L'été, M. Roux n'a qu'un vélo ; c'est tout.",
        "L&apos; été , M. Roux n&apos; a qu&apos; un vélo ; c&apos; est tout .",
    ),
    ("fr", "Aujourd’hui : 3,5 % de « plus »...", "Aujourd ’ hui : 3,5 % de « plus » ..."),
    (
        "it",
        "Dell'anno c'è un po' di tutto, ad es. Roma.",
        "Dell&apos; anno c&apos; è un po &apos; di tutto , ad es . Roma .",
    ),
    ("ca", "L'il·lusió del col·legi és d'en Pau.", "L&apos; il·lusió del col·legi és d&apos; en Pau ."),
    ("ca", "Un punt · sol, i CEL·LA.", "Un punt · sol , i CEL·LA ."),
    ("fi", "EU:n päätös: 20:een mennessä, USA:Ssa ei.", "EU:n päätös : 20:een mennessä , USA : Ssa ei ."),
    ("sv", "USA:s svar kom kl. 9: nej, t.ex. i S:t Olof.", "USA:s svar kom kl. 9 : nej , t.ex. i S:t Olof ."),
    ("ru", "В 2020 г. он жил на ул. Мира, т.е. рядом.", "В 2020 г. он жил на ул. Мира , т.е. рядом ."),
    ("hi", "लड़का स्कूल में हिन्दी पढ़ता है।", "लड ़ का स ् कूल में हिन ् दी पढ ़ ता है ।"),
    ("hi", "डॉ. शर्मा ने ३,५०० रुपये दिए।", "डॉ. शर ् मा ने ३,५०० रुपये दिए ।"),
    ("bn", "বন্ধুরা আজ স্কুলে যাবে না।", "বন ্ ধুরা আজ স ্ কুলে যাবে না ।"),
    ("ta", "நான் தமிழ் படிக்கிறேன்.", "நான ் தமிழ ் படிக ் கிறேன ் ."),
    ("zh", "今天下雨，我们不去了。你呢？", "今天下雨 ， 我们不去了 。 你呢 ？"),
    ("ja", "コーヒーを、二杯「ください」。", "コーヒーを 、 二杯 「 ください 」 。"),
]
