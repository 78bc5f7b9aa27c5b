#include <gmock/gmock.h>

#include "netem/formats/readers.h"
#include "netem/text/text.h"
#include "tests/netem/formats/ping_samples.h"

namespace netplay {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(PingText, WindowsIsReadInAnyLanguage) {
  struct Language {
    std::string heading, reply, loss, summary;
  };
  for (const auto& [heading, reply, loss, summary] : std::vector<Language>{
           {"Ping wird ausgeführt für 192.0.2.1 mit 32 Bytes Daten:",
            "Antwort von 192.0.2.1: Bytes=32 Zeit=40ms TTL=50", "Antwort von 192.0.2.9: Zielhost nicht erreichbar.",
            "Ping-Statistik für 192.0.2.1:\n Pakete: Gesendet = 4, Empfangen = 2, Verloren = 2\n (50% Verlust),\n"
            "Ca. Zeitangaben in Millisek.:\n Minimum = 40ms, Maximum = 40ms, Mittelwert = 40ms\nSTRG-C\n^C"},
           {"Envoi d’une requête 'Ping'  192.0.2.1 avec 32 octets de données\u00a0:",
            "Réponse de 192.0.2.1\u00a0: octets=32 temps=40 ms TTL=50", "Délai d’attente de la demande dépassé.",
            "Statistiques Ping pour 192.0.2.1:\n Paquets : envoyés = 4, reçus = 2, perdus = 2 (perte 50%),\n"
            "Durée approximative des boucles en millisecondes :\n Minimum = 40ms, Maximum = 40ms, Moyenne = 40ms"},
           {"Haciendo ping a 2001:db8::1 con 32 bytes de datos:", "Respuesta desde 2001:db8::1: tiempo=40ms",
            "Tiempo de espera agotado para esta solicitud.", ""},
           {"Обмен пакетами с 192.0.2.1 по с 32 байтами данных:", "Ответ от 192.0.2.1: число байт=32 время=40мс TTL=50",
            "Превышен интервал ожидания для запроса.",
            "Статистика Ping для 192.0.2.1:\n Пакетов: отправлено = 4, получено = 2, потеряно = 2\n (50% потерь)\n"
            "Приблизительное время приема-передачи в мс:\n Минимальное = 40мсек, Максимальное = 40 мсек, Среднее = 40 "
            "мсек"},
           {"\x8e\xa1\xac 192.0.2.1 \xaf\xae 32 \xa1\xa0\xa9:",
            "\x8e\xa2 192.0.2.1: \xa1\xa0\xa9=32 \xa2\xa5=40\xac\xe1 TTL=50", "\x8f\xa5\xa2 \xa7\xa0.", ""},
           {"192.0.2.1 に ping を送信しています 32 バイトのデータ:",
            "192.0.2.1 からの応答: バイト数 =32 時間 =40ms TTL=50", "要求がタイムアウトしました。",
            "192.0.2.1 の ping 統計:\n パケット数: 送信 = 4、受信 = 2、損失 = 2 (50% の損失)、\n"
            "ラウンド トリップの概算時間 (ミリ秒):\n 最小 = 40ms、最大 = 40ms、平均 = 40ms"},
           {"正在 Ping 192.0.2.1 具有 32 字节的数据:", "来自 192.0.2.1 的回复: 字节=32 时间=40ms TTL=50", "请求超时。",
            ""},
           // Traditional Chinese in Big5, and then Japanese in Shift JIS and Simplified Chinese in GBK.
           {"Ping 192.0.2.1 (\xa8\xcf\xa5\xce 32 \xa6\xec\xa4\xb8\xb2\xd5\xaa\xba\xb8\xea\xae\xc6):",
            "\xa6^\xc2\xd0\xa6\xdb 192.0.2.1: \xa6\xec\xa4\xb8\xb2\xd5=32 \xae\xc9\xb6\xa1=40ms TTL=50",
            "\xadn\xa8\x44\xb5\xa5\xad\xd4\xb9O\xae\xc9\xa1\x43",
            "192.0.2.1 \xaa\xba Ping \xb2\xce\xadp\xb8\xea\xae\xc6:\n"
            " \xab\xca\xa5]: \xa4w\xb6\xc7\xb0\x65 = 4\xa1\x41\xa4w\xa6\xac\xa8\xec = 2, \xa4w\xbf\xf2\xa5\xa2 = 2 "
            "(50% \xbf\xf2\xa5\xa2)\xa1\x41\n"
            " \xb3\xcc\xa4p\xad\xc8 = 40ms\xa1\x41\xb3\xcc\xa4j\xad\xc8 = 40ms\xa1\x41\xa5\xad\xa7\xa1 = 40ms"},
           {"192.0.2.1 \x82\xc9 ping 32 \x83o\x83\x43\x83g\x82\xcc\x83\x66\x81[\x83^:",
            "192.0.2.1 \x82\xa9\x82\xe7\x82\xcc\x89\x9e\x93\x9a: \x83o\x83\x43\x83g\x90\x94 =32 \x8e\x9e\x8a\xd4 =40ms "
            "TTL=50",
            "\x97v\x8b\x81\x82\xaa\x83^\x83\x43\x83\x80\x83\x41\x83\x45\x83g\x82\xb5\x82\xdc\x82\xb5\x82\xbd\x81\x42",
            ""},
           {"\xd5\xfd\xd4\xda Ping 192.0.2.1 \xbe\xdf\xd3\xd0 32 \xd7\xd6\xbd\xda\xb5\xc4\xca\xfd\xbe\xdd:",
            "\xc0\xb4\xd7\xd4 192.0.2.1 \xb5\xc4\xbb\xd8\xb8\xb4: \xd7\xd6\xbd\xda=32 \xca\xb1\xbc\xe4=40ms TTL=50",
            "\xc7\xeb\xc7\xf3\xb3\xac\xca\xb1\xa1\xa3", ""},
           {"Ping 192.0.2.1 32바이트 데이터 사용:", "192.0.2.1의 응답: 바이트=32 시간=40ms TTL=50",
            "요청 시간이 만료되었습니다.", ""}}) {
    const std::string probes = fmt::format("{0}\n{1}\n{0}\n{1}\n", loss, reply);
    for (const std::string& log : {heading + "\n" + probes + "\n" + summary, probes}) {
      EXPECT_THAT(parse_ping_log(decode_text(log, "log"), "log").log.round_trips_ns,
                  ElementsAre(kLostPing, 40'000'000, kLostPing, 40'000'000))
          << log;
    }
    if (summary.empty()) continue;
    EXPECT_EQ(parse_ping_log(heading + "\n" + summary, "log").summary.value().answered, 2) << summary;
  }
}

TEST(PingText, LinuxIsReadInAnyLanguage) {
  for (const char* log :
       {"PING h (192.0.2.1) 56(84) Bytes an Daten.\nVon 192.0.2.9 icmp_seq=1 Zielhost nicht erreichbar\n"
        "64 Bytes von 192.0.2.1: icmp_seq=2 ttl=50 Zeit=40,5 ms\n\n--- h Ping-Statistiken ---\n"
        "3 Pakete übertragen, 1 empfangen, +1 Fehler, 66,6667% Paketverlust, Zeit 400ms\n",
        "PING h (192.0.2.1) 56(84) 字节的数据。\n64 字节，来自 192.0.2.1: icmp_seq=2 ttl=50 时间=40.5 毫秒\n"
        "--- h ping 统计 ---\n已发送 3 个包， 已接收 1 个包, 66.6667% packet loss, time 400ms\n",
        "PING h (192.0.2.1) 56(84) bajtů dat.\n64 bajtů od 192.0.2.1: pořadí=2 TTL=50 čas=40,5 ms\n"
        "--- h statistika ---\n3 paketů odesláno, 1 přijato, 66% ztráta, čas 400 ms\n"}) {
    const PingLog read = parse_ping_log(log, "log").log;
    EXPECT_THAT(read.round_trips_ns, ElementsAre(kLostPing, 40'500'000, kLostPing)) << log;
    EXPECT_EQ(read.interval_ns, 200 * kMillisecond) << log;
  }
}

// Each is a line in the form that one of iputils' translations gives it. It takes the place of an English line.
TEST(PingText, EachTranslationsOwnFormsAreRead) {
  enum Line : std::uint8_t { kHeading, kLoss, kReply, kRemark, kSummaryHeading, kCounts };
  for (const auto& [place, line] : std::vector<std::pair<Line, std::string>>{
           {kHeading, "ПІНГ h (192.0.2.1) 56(84) байтів даних."},
           {kLoss, "žádná odpověď pro pořadí=1"},
           {kLoss, "Od 192.0.2.9 pořadí=1 Cílový stroj nedostupný"},
           {kLoss, "პასუხის გარეშე. icmp_sql=1"},
           {kLoss, "来自 192.0.2.9 icmp_seq=1 需要分段但是设置了 DF （mtu = 1400）"},
           {kReply, "64 bajtů z 192.0.2.1: pořadí=2 ident=7 TTL=50 čas=40 ms"},
           {kReply, "64 ibiten seg 192.0.2.1: icmp_seq=2 ttl=50 akud=40 mts"},
           {kRemark, "1 з 2 пакетів, втрачено 50%, min/avg/ewma/max = 40.000/40.000/40.000/40.000 мс"},
           {kRemark, "ping: Warnung: Die Uhrzeit läuft rückwärts"},
           {kSummaryHeading, "-- h ping-tilastot --"},
           {kCounts, "4 paket iletildi, 2 alındı, %50 paket kaybı, zaman 600ms"},
           {kCounts, "4 paket iletildi, 2 alındı, +1 yinelenen, +1 hata, %50,0 paket kaybı, zaman 600ms"},
           {kCounts, "4 paketteja lähetetty, 2 otettu vastaan, 50 % pakettihäviö, aika 600 ms"},
           {kCounts, "送信パケット数 4, 受信パケット数 2, +1 エラー, パケット損失 50%, 時間 600ミリ秒"}}) {
    std::array<std::string, 6> lines{"PING h (192.0.2.1) 56(84) bytes of data.",
                                     "",
                                     linux_reply(2, 40),
                                     "",
                                     "--- h ping statistics ---",
                                     "4 packets transmitted, 2 received, 50% packet loss, time 600ms"};
    lines.at(place) = line;
    lines[kRemark] += "\n" + linux_reply(3, 41);
    const ParsedPingLog parsed = parse_ping_log(join(lines, "\n") + "\n", "log");
    EXPECT_THAT(parsed.log.round_trips_ns, ElementsAre(kLostPing, 40'000'000, 41'000'000, kLostPing)) << line;
    EXPECT_EQ(parsed.log.interval_ns, 200 * kMillisecond) << line;
    EXPECT_THAT(parsed.warnings, IsEmpty()) << line;
  }
}

}  // namespace
}  // namespace netplay
