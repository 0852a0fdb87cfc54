# Runs when a user moves or marks a mail. It follows the table of moves in docs/imap.md.
require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables", "imap4flags", "regex"];

# The folder's whole name, the first part of that, and the last.
if environment :matches "imap.mailbox" "*" { set :lower "folder" "${1}"; }
if string :regex "${folder}" "^(inbox[./])?([^./]*)" { set "top" "${2}"; }
if string :regex "${folder}" "([^./]*)$" { set "name" "${1}"; }

if environment :is "imap.cause" "FLAG" {
  if not environment :comparator "i;ascii-casemap" :contains "imap.changedflags" "Junk" { stop; }
  if allof (hasflag ["$Junk", "Junk"], not hasflag ["$NotJunk", "NonJunk", "NotJunk"]) {
    pipe :copy "teach" ["spam", "marked"];
  } elsif allof (hasflag ["$NotJunk", "NonJunk", "NotJunk"], not hasflag ["$Junk", "Junk"]) {
    pipe :copy "teach" ["ham", "marked"];
  } else {
    pipe :copy "teach" ["forget", "unmarked"];
  }
} elsif string :is "${folder}" "junk" {
  pipe :copy "teach" ["spam", "moved"];
} elsif string :is "${name}" [  # Names of: sent
  "sent", "sent items", "sent mail", "sent messages", "gesendet", "gesendete elemente",
  "gesendete objekte", "envoyés", "éléments envoyés", "Éléments envoyés", "messages envoyés",
  "enviados", "enviadas", "elementos enviados", "itens enviados", "posta inviata", "inviata",
  "verzonden", "verzonden items", "skickat", "sendt", "lähetetyt", "wysłane", "elementy wysłane",
  "odeslané", "odeslaná pošta", "gönderilmiş öğeler", "gönderilmiş Öğeler", "отправленные",
  "Отправленные", "надіслані", "Надіслані", "送信済み", "送信済みアイテム", "已发送", "已发送邮件", "寄件備份", "보낸 편지함"
] {
  if environment :is "imap.cause" "APPEND" { pipe :copy "note-sent"; }
} elsif anyof (string :is ["${top}", "${name}"] [  # Names of: junk trash drafts all
  "junk", "spam", "junk e-mail", "junk email", "junk mail", "junk-e-mail", "bulk", "bulk mail",
  "spamverdacht", "unerwünscht", "courrier indésirable", "indésirables", "pourriel",
  "correo no deseado", "no deseado", "posta indesiderata", "indesiderata", "lixo eletrônico",
  "lixo eletrónico", "ongewenste e-mail", "ongewenst", "skräppost", "søppelpost",
  "uønsket e-post", "uønsket mail", "roskaposti", "wiadomości-śmieci", "wiadomości-Śmieci",
  "nevyžádaná pošta", "levélszemét", "önemsiz", "Önemsiz", "gereksiz", "спам", "Спам",
  "нежелательная почта", "Нежелательная почта", "Нежелательная Почта", "ανεπιθύμητα",
  "Ανεπιθύμητα", "דואר זבל", "البريد غير الهام", "迷惑メール", "垃圾邮件", "垃圾郵件", "스팸", "스팸함", "정크 메일",
  "trash", "bin", "deleted", "deleted items", "deleted messages", "deleted mail", "recycle bin",
  "wastebasket", "rubbish", "papierkorb", "gelöscht", "gelöschte elemente", "gelöschte objekte",
  "mülleimer", "corbeille", "éléments supprimés", "Éléments supprimés", "papelera",
  "elementos eliminados", "cestino", "posta eliminata", "lixeira", "lixo", "itens excluídos",
  "itens eliminados", "prullenbak", "prullenmand", "verwijderde items", "papperskorg",
  "papperskorgen", "borttaget", "papirkurv", "slettet post", "slettede elementer", "roskakori",
  "poistetut", "kosz", "elementy usunięte", "koš", "odstraněná pošta", "kuka", "törölt elemek",
  "coș de gunoi", "çöp", "Çöp", "çöp kutusu", "Çöp kutusu", "silinmiş öğeler", "silinmiş Öğeler",
  "корзина", "Корзина", "удаленные", "Удаленные", "удалённые", "Удалённые", "кошик", "Кошик",
  "видалені", "Видалені", "кошче", "Кошче", "κάδος", "Κάδος", "διαγραμμένα", "Διαγραμμένα",
  "אשפה", "פריטים שנמחקו", "المهملات", "سلة المهملات", "العناصر المحذوفة", "ゴミ箱", "ごみ箱",
  "削除済みアイテム", "已删除", "已删除邮件", "垃圾箱", "垃圾桶", "废纸篓", "刪除的郵件", "휴지통", "지운 편지함", "thùng rác",
  "ถังขยะ", "sampah", "drafts", "draft", "outbox", "entwürfe", "brouillons", "borradores",
  "bozze", "черновики", "Черновики", "all", "all mail", "virtual", "starred", "flagged",
  "important"
], string :regex "${folder}" [
  "quarant|expunge|phish|virus",
  "(^|[^a-z])(recoverable|deleted|trash|blocked|unwanted)([^a-z]|$)"
], allof (string :regex "${folder}" "spam|junk", not string :regex "${folder}" "no[nt]?[^a-z]*(spam|junk)")) {
  stop;
# Some programs move a mail by uploading it again. That does not say where it came from.
} elsif anyof (environment :is "imap.cause" "COPY", header :is "X-Spam-Flag" "YES") {
  pipe :copy "teach" ["ham", "moved"];
}
